_target_: trees.AttentionTrees
model: google-bert/bert-base-uncased # An encoder or a causal language model: a name, folder or run.
revision: null # A branch, tag or commit on the hub.
layer: null # From 1, or back from -1. Null is the mean of all.
head: null # Of that layer, from 1. Null is the mean of its heads.
graph: false # Give the attention as a weighted graph, with no decoding.
device: auto
