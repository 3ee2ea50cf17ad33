# ASTE-Data-V2 (Xu et al., 2020): triplets in SemEval 2014's restaurant sentences.
defaults:
  - custom
  - _self_

source: public
train: aste/14res/train_triplets.txt
dev: aste/14res/dev_triplets.txt
test: aste/14res/test_triplets.txt
