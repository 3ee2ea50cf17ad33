# What vectors.fine_tune=true changes. A setting that you give stays as it is.
vectors:
  layers: [-1]
fit:
  batch_size: 32
  optimizer: adamw
  learning_rate: 3e-5
  weight_decay: 0.01
  warmup: 0.1
  average_decay: 0.0
trainer:
  max_epochs: 4
  gradient_clip_val: 1.0
  precision: auto # bfloat16 where the device gains from it.
