# @package _global_
fit:
  patience: 4 # Epochs with no better macro-F1.
  average_decay: 0.98 # Score a moving average of the weights; 0 turns it off.
  score_every: null # Steps between scorings; null is once an epoch.
trainer:
  max_epochs: 16
