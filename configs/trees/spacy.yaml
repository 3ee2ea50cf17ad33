_target_: trees.SpacyTrees
pipeline: en_core_web_sm
