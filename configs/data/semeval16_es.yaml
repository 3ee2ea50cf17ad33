# SemEval-2016 (Pontiki et al., 2016): aspects and categories in Spanish restaurant reviews.
defaults:
  - custom
  - _self_

source: public
train: semeval16/es/train.xml
dev: semeval16/es/dev.xml
test: semeval16/es/test.xml
skip_invalid: true
