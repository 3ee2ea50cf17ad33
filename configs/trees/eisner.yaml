_target_: trees.InducedTrees
impact: ${impact}
decoder: eisner
root: most_affected # Or most_influential, or free.
short_arc_bias: true
