defaults:
  - common
  - _self_
  - data: pud
  - trees: eisner
  - impact: exact
  - optional decoding: ${data}_${trees}
  - protocol: heldout
  - logger: wandb
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

punctuation: true # Whether punctuation marks are scored as dependents.
# Also score `all` layers, or a list such as [4,8], from the same passes. With trees=attention,
# each of their heads is scored too.
layers: null
save_trees: null # A file for the predicted trees, as CoNLL-U or brackets.
