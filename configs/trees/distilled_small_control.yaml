# The same parser, taught by trees=distilled_control.
defaults:
  - distilled_small
  - _self_

control: true
