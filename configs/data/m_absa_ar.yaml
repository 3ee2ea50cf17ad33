# M-ABSA (Wu et al., 2025), translated into Arabic. Its validation files are the test set here.
defaults:
  - custom
  - _self_

source: public
train:
  - m-absa/coursera/ar/train.txt
  - m-absa/food/ar/train.txt
  - m-absa/hotel/ar/train.txt
  - m-absa/laptop/ar/train.txt
test:
  - m-absa/coursera/ar/dev.txt
  - m-absa/food/ar/dev.txt
  - m-absa/hotel/ar/dev.txt
  - m-absa/laptop/ar/dev.txt
skip_invalid: true
