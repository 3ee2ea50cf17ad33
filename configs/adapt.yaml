defaults:
  - common
  - _self_
  - data: demo
  - logger: wandb
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

encoder:
  model: google-bert/bert-base-uncased # A hub name or a folder.
  revision: null
mask_share: 0.15 # Of the subwords, on which the loss is taken.
next_sentence: true # Where the checkpoint has that head, and the text has documents.
held_out: 0.05 # The share of texts on which the loss is reported.
max_pieces: 128 # The most subwords in one input.

fit:
  batch_size: 32
  optimizer: adamw
  learning_rate: 5e-5
  weight_decay: 0.01
  warmup: 0.1

trainer:
  max_epochs: 3
  accelerator: auto
  devices: 1
  precision: auto # bfloat16 where the device gains from it.
  gradient_clip_val: 1.0
  enable_progress_bar: null
