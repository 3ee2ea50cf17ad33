_target_: trees.DistilledTrees
path: null # A folder that `absc distill` wrote; null is the shipped parser.
encoder: null # A copy of the parser's encoder, if it is no longer where it was.
device: auto
batch_size: 32
