# A W&B sweep of five seeds by three tree sources: `wandb sweep configs/wandb_sweep.yaml`.
method: grid
metric:
  name: validation/macro_f1
  goal: maximize
parameters:
  data:
    value: restaurant
  trees:
    values: [position, spacy, eisner]
  seed:
    values: [0, 1, 2, 3, 4]
command:
  - ${env}
  - absc
  - train
  - rerun=true # The agent expects a W&B run from every job, so none may be skipped.
  - ${args_no_hyphens}
