_target_: trees.NoiseTrees
seed: ${seed}
