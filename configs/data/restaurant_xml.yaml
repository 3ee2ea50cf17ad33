# The original XML: raw text, with the sentences that have no aspect or a conflict label.
defaults:
  - custom
  - _self_

source: public
train: semeval14/Restaurants_Train.xml
test: semeval14/Restaurants_Test.xml
