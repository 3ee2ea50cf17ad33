# A target domain of DMASTE (Xu et al., 2023). `absc evaluate RUN dmaste_grocery` scores it.
defaults:
  - custom
  - _self_

source: public
train: null
dev: dmaste/grocery/dev.txt
test: dmaste/grocery/test.txt
