_target_: trees.LeftBranching
