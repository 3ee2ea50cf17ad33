# M-ABSA (Wu et al., 2025), translated into Portuguese. Its validation files are the test set here.
defaults:
  - custom
  - _self_

source: public
train:
  - m-absa/coursera/pt/train.txt
  - m-absa/food/pt/train.txt
  - m-absa/hotel/pt/train.txt
  - m-absa/laptop/pt/train.txt
test:
  - m-absa/coursera/pt/dev.txt
  - m-absa/food/pt/dev.txt
  - m-absa/hotel/pt/dev.txt
  - m-absa/laptop/pt/dev.txt
skip_invalid: true
