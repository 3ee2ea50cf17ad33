defaults:
  - exact
  - _self_

method: refined
refine: 3 # Exact pairs for each word, spent where the tree is a close call.
