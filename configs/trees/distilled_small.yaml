# A parser on the lowest layers of a small encoder, taught by trees=distilled.
defaults:
  - distilled
  - _self_

small: true # With no `path`, take the small one of the two shipped parsers.
