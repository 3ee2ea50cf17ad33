# SemEval-2016 (Pontiki et al., 2016): aspects and categories in Dutch restaurant reviews.
defaults:
  - custom
  - _self_

source: public
train: semeval16/nl/train.xml
dev: semeval16/nl/dev.xml
test: semeval16/nl/test.xml
skip_invalid: true
