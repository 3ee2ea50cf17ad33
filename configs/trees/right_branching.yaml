_target_: trees.RightBranching
