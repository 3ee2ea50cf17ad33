defaults:
  - exact
  - _self_

method: fast
