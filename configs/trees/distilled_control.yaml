# The same parser, taught by trees=content_control.
defaults:
  - distilled
  - _self_

control: true
