# One domain of MEMD-ABSA (Cai et al., 2023).
defaults:
  - custom
  - _self_

source: public
train: memd/Restaurant/Train.json
dev: memd/Restaurant/Dev.json
test: memd/Restaurant/Test.json
