# M-ABSA (Wu et al., 2025), translated into German. Its validation files are the test set here.
defaults:
  - custom
  - _self_

source: public
train:
  - m-absa/coursera/de/train.txt
  - m-absa/food/de/train.txt
  - m-absa/hotel/de/train.txt
  - m-absa/laptop/de/train.txt
test:
  - m-absa/coursera/de/dev.txt
  - m-absa/food/de/dev.txt
  - m-absa/hotel/de/dev.txt
  - m-absa/laptop/de/dev.txt
skip_invalid: true
