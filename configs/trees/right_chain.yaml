_target_: trees.RightChain
