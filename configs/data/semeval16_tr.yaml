# SemEval-2016 (Pontiki et al., 2016): aspects and categories in Turkish restaurant reviews.
defaults:
  - custom
  - _self_

source: public
train: semeval16/tr/train.xml
dev: semeval16/tr/dev.xml
test: semeval16/tr/test.xml
skip_invalid: true
