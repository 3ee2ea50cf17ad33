defaults:
  - custom
  - _self_

source: public
train: semeval14/Laptops_Train.xml.seg
test: semeval14/Laptops_Test_Gold.xml.seg
