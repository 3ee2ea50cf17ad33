_target_: trees.ConlluTrees
path: ???
