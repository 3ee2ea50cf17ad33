# Laptop-ACOS (Cai, Xia and Yu, 2021): quads, with implicit aspects and opinions.
defaults:
  - custom
  - _self_

source: public
train: acos/Laptop-ACOS/laptop_quad_train.tsv
dev: acos/Laptop-ACOS/laptop_quad_dev.tsv
test: acos/Laptop-ACOS/laptop_quad_test.tsv
