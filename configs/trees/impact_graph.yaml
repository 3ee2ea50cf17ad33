# The impact matrix as a weighted graph, with no decoding.
_target_: trees.ImpactGraph
impact: ${impact}
