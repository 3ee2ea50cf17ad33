# OATS (Chebolu et al., 2024): quads in food and hotel reviews. Validation and test are held out.
defaults:
  - custom
  - _self_

source: public
train:
  - oats/amazon_ff/train.txt
  - oats/hotels/train.txt
skip_invalid: true # It has no offsets, and some of its words are not in their sentence.
