defaults:
  - common
  - _self_
  - data: demo
  - trees: eisner
  - impact: exact
  - optional decoding: ${data}_${trees}
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

max_words: 100
# Parse each sentence of a text alone, and join the trees at their roots. Null does so for your
# own text, and keeps a named corpus's sentences as they are.
by_sentence: null
layers: null # Also cache `all` layers, or a list such as [4,8], from the same passes.
metrics: null # Also cache these, as in [dist,prob], from the same passes.
shards: 1 # Split the work into this many parts of about equal cost,
shard: 0 # and do this one.
save_trees: null # A file for the trees, as CoNLL-U or brackets.
