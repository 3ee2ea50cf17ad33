# Sentences written for this project, and model-labelled. For trying things out only.
defaults:
  - custom
  - _self_

source: bundled
train: demo/train.csv
test: demo/test.csv
