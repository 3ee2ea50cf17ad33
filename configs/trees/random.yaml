_target_: trees.RandomTrees
seed: ${seed}
