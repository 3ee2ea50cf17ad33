defaults:
  - custom
  - _self_

source: public
train: semeval14/Restaurants_Train.xml.seg
test: semeval14/Restaurants_Test_Gold.xml.seg
