# MEMD-ABSA (Cai et al., 2023): quads in five domains.
defaults:
  - custom
  - _self_

source: public
train:
  - memd/Books/Train.json
  - memd/Clothing/Train.json
  - memd/Hotel/Train.json
  - memd/Laptop/Train.json
  - memd/Restaurant/Train.json
dev:
  - memd/Books/Dev.json
  - memd/Clothing/Dev.json
  - memd/Hotel/Dev.json
  - memd/Laptop/Dev.json
  - memd/Restaurant/Dev.json
test:
  - memd/Books/Test.json
  - memd/Clothing/Test.json
  - memd/Hotel/Test.json
  - memd/Laptop/Test.json
  - memd/Restaurant/Test.json
