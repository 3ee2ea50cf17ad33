# SemEval-2016 (Pontiki et al., 2016): aspects and categories in French restaurant reviews.
defaults:
  - custom
  - _self_

source: public
train: semeval16/fr/train.xml
dev: semeval16/fr/dev.xml
test: semeval16/fr/test.xml
skip_invalid: true
