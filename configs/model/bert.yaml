# @package _global_
model:
  name: bert
  encoder: google-bert/bert-base-uncased
  revision: null # A branch, tag or commit on the hub.
  dropout: 0.1
fit:
  batch_size: 32
  optimizer: adamw
  learning_rate: 3e-5
  weight_decay: 0.01
  warmup: 0.1
  average_decay: 0.0
trainer:
  max_epochs: 3
  gradient_clip_val: 1.0
