# DimABSA (2026): quads in Chinese restaurant reviews.
defaults:
  - custom
  - _self_

source: public
train: dimabsa/zho/zho_restaurant_train_alltasks_polarity.jsonl
dev: dimabsa/zho/zho_restaurant_dev_task3_polarity.jsonl
test: dimabsa/zho/zho_restaurant_test_task3_polarity.jsonl
skip_invalid: true
