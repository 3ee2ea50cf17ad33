# Restaurant-ACOS (Cai, Xia and Yu, 2021): quads, with implicit aspects and opinions.
defaults:
  - custom
  - _self_

source: public
train: acos/Restaurant-ACOS/rest16_quad_train.tsv
dev: acos/Restaurant-ACOS/rest16_quad_dev.tsv
test: acos/Restaurant-ACOS/rest16_quad_test.tsv
skip_invalid: true # One training sentence has an opinion span that holds no word.
