# M-ABSA (Wu et al., 2025), translated into Korean. Its validation files are the test set here.
defaults:
  - custom
  - _self_

source: public
train:
  - m-absa/coursera/ko/train.txt
  - m-absa/food/ko/train.txt
  - m-absa/hotel/ko/train.txt
  - m-absa/laptop/ko/train.txt
test:
  - m-absa/coursera/ko/dev.txt
  - m-absa/food/ko/dev.txt
  - m-absa/hotel/ko/dev.txt
  - m-absa/laptop/ko/dev.txt
skip_invalid: true
