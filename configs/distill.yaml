defaults:
  - common
  - _self_
  # Any corpus or treebank, or a list of them. For plain text: data=custom data.train=FILE.
  - data: demo
  - trees: content # The teacher.
  - impact: exact
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

encoder: # What the parser reads, which need not be what its teacher read.
  model: ${impact.model}
  revision: ${impact.revision}
layers: [6, 7, 8] # A word is the mean of these layers' states. No later layer is ever run.
max_words: 100 # Longer sentences are left out.
device: auto

student:
  rounds: 3 # Each later round starts afresh, on the trees of the one before.
  epochs: 4
  least_steps: 300 # A small corpus gets more epochs, or its parser stays untaught.
  rank: 64
  hidden: 0 # Each way, of a BiLSTM before the arc scorer. Low layers need one; 0 leaves it out.
  dropout: 0.5
  learning_rate: 2e-3
  weight_decay: 0.1
  batch_size: 32
