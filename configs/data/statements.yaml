# Our own corpus of complaints, praise and requests. It is model-labelled: see data/statements.
defaults:
  - custom
  - _self_

source: public
train: statements/train
dev: statements/validation
test: statements/test
