defaults:
  - custom
  - _self_

source: public
train: mams/train.xml
dev: mams/val.xml
test: mams/test.xml
