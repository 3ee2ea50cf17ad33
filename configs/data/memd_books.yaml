# One domain of MEMD-ABSA (Cai et al., 2023).
defaults:
  - custom
  - _self_

source: public
train: memd/Books/Train.json
dev: memd/Books/Dev.json
test: memd/Books/Test.json
