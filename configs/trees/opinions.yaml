# The opinion words that a model links to each aspect hang from it.
_target_: absc.runs.opinion_trees.OpinionTrees
run: null # A run or an export of model=span that finds opinion words; null is the ready model.
device: auto
