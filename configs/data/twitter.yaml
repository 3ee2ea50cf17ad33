defaults:
  - custom
  - _self_

source: public
train: twitter/train.raw
test: twitter/test.raw
