# @package _global_
defaults:
  - override /trees: none

model:
  name: span
  encoder: FacebookAI/roberta-base # Or ready, to go on from the ready model, heads and all.
  revision: null # A branch, tag or commit on the hub.
  dropout: 0.1
  pooling: max # Over an aspect's subwords; or mean.
  decay: 0.7 # With trees, a word at distance d from the aspect weighs decay ** (d - 1).
  head_learning_rate: 1e-3 # Those of the ready model, or another export, learn with the encoder.
  categories: true # Learn them where a corpus has them.
  confidence: false # Give each found opinion one. A run that starts from the ready model does.
  keep_heads: false # If the encoder is a span run's folder, go on from that run's heads too.
  rewrites: 0.0 # New English sentences for each epoch, as a share of the training sentences.
fit:
  batch_size: 24
  optimizer: adamw
  learning_rate: 4e-5
  weight_decay: 0.01
  warmup: 0.1
  average_decay: 0.0
trainer:
  max_epochs: 15 # Or fewer, once validation has not risen for fit.patience epochs.
  gradient_clip_val: 1.0
  precision: auto # bfloat16 where the device gains from it.
