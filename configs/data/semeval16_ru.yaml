# SemEval-2016 (Pontiki et al., 2016): aspects and categories in Russian restaurant reviews.
defaults:
  - custom
  - _self_

source: public
train: semeval16/ru/train.xml
dev: semeval16/ru/dev.xml
test: semeval16/ru/test.xml
skip_invalid: true
