_target_: trees.LeftChain
