# A target domain of DMASTE (Xu et al., 2023). `absc evaluate RUN dmaste_book` scores it.
defaults:
  - custom
  - _self_

source: public
train: null
dev: dmaste/book/dev.txt
test: dmaste/book/test.txt
