# ASTE-Data-V2 (Xu et al., 2020): triplets in SemEval 2014's laptop sentences.
defaults:
  - custom
  - _self_

source: public
train: aste/14lap/train_triplets.txt
dev: aste/14lap/dev_triplets.txt
test: aste/14lap/test_triplets.txt
