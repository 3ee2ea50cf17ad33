# One domain of MEMD-ABSA (Cai et al., 2023).
defaults:
  - custom
  - _self_

source: public
train: memd/Laptop/Train.json
dev: memd/Laptop/Dev.json
test: memd/Laptop/Test.json
