_target_: outside.Wrapper
inner:
  _target_: trees.InducedTrees
  impact: ${impact}
