defaults:
  - common
  - _self_
  - data: demo # Or several, as in 'data=[restaurant,laptop,mams]'.
  - trees: eisner
  - impact: exact
  - vectors: wordpiece
  - protocol: heldout
  - schedule: ${protocol}
  - model: pwcn
  - logger: wandb
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# With several corpora, how many times an epoch goes through each, as in [1,1,0.5]. A corpus with
# 0 is only scored, and none of its sentences is trained on.
data_weights: null
# With several corpora, a name for each one's annotation scheme, as in [a,a,b]. Those with one name
# share model=span's taggers. Null gives each its own.
data_schemes: null
fold: null # With data.folds, the part to test on, from 0. No test file is read.
max_words: 100 # Longer text is truncated to the part around the aspect.
train_share: 1.0 # Train on this share of the training sentences, the same for every seed.
# Parse each sentence of a text alone, and join the trees at their roots. Null does so for your
# own text, and keeps a named corpus's sentences as they are.
by_sentence: null
save_model: true # False keeps only the result, which then counts as finished by itself.
copy_inputs: true # Copy local encoders, vectors and parsers into the run, so that it can move.

fit:
  batch_size: 64
  optimizer: adam
  learning_rate: 1e-3
  weight_decay: 1e-5
  warmup: null # The share of steps over which the rate rises, before it falls to zero.
  per_aspect: false # Read a sentence again for each of its aspects, as protocol=paper always does.

# Arguments of Lightning's Trainer. Add others as +trainer.precision=bf16-mixed.
trainer:
  accelerator: auto
  devices: 1
  gradient_clip_val: null
  enable_progress_bar: null # Null shows it on a terminal only.
