# @package _global_
fit:
  patience: 5
  average_decay: 0.0
  score_every: 5
trainer:
  max_epochs: 100
