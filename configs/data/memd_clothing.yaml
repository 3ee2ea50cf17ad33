# One domain of MEMD-ABSA (Cai et al., 2023).
defaults:
  - custom
  - _self_

source: public
train: memd/Clothing/Train.json
dev: memd/Clothing/Dev.json
test: memd/Clothing/Test.json
