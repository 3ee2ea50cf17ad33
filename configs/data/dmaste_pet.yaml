# A target domain of DMASTE (Xu et al., 2023). `absc evaluate RUN dmaste_pet` scores it.
defaults:
  - custom
  - _self_

source: public
train: null
dev: dmaste/pet/dev.txt
test: dmaste/pet/test.txt
