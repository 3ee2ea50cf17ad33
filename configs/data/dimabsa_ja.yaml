# DimABSA (2026): quads in Japanese hotel reviews.
defaults:
  - custom
  - _self_

source: public
train: dimabsa/jpn/jpn_hotel_train_alltasks_polarity.jsonl
dev: dimabsa/jpn/jpn_hotel_dev_task3_polarity.jsonl
test: dimabsa/jpn/jpn_hotel_test_task3_polarity.jsonl
skip_invalid: true
