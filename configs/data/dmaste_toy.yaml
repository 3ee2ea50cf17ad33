# A target domain of DMASTE (Xu et al., 2023). `absc evaluate RUN dmaste_toy` scores it.
defaults:
  - custom
  - _self_

source: public
train: null
dev: dmaste/toy/dev.txt
test: dmaste/toy/test.txt
