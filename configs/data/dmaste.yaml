# DMASTE (Xu et al., 2023): triplets in whole Amazon reviews. These are its four source domains.
defaults:
  - custom
  - _self_

source: public
train:
  - dmaste/beauty/train.txt
  - dmaste/electronics/train.txt
  - dmaste/fashion/train.txt
  - dmaste/home/train.txt
dev:
  - dmaste/beauty/dev.txt
  - dmaste/electronics/dev.txt
  - dmaste/fashion/dev.txt
  - dmaste/home/dev.txt
test:
  - dmaste/beauty/test.txt
  - dmaste/electronics/test.txt
  - dmaste/fashion/test.txt
  - dmaste/home/test.txt
