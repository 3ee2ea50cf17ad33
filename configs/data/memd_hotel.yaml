# One domain of MEMD-ABSA (Cai et al., 2023).
defaults:
  - custom
  - _self_

source: public
train: memd/Hotel/Train.json
dev: memd/Hotel/Dev.json
test: memd/Hotel/Test.json
