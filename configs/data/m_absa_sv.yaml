# M-ABSA (Wu et al., 2025), translated into Swedish. Its validation files are the test set here.
defaults:
  - custom
  - _self_

source: public
train:
  - m-absa/coursera/sv/train.txt
  - m-absa/food/sv/train.txt
  - m-absa/hotel/sv/train.txt
  - m-absa/laptop/sv/train.txt
test:
  - m-absa/coursera/sv/dev.txt
  - m-absa/food/sv/dev.txt
  - m-absa/hotel/sv/dev.txt
  - m-absa/laptop/sv/dev.txt
skip_invalid: true
