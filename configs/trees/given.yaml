# The heads and labels that the corpus's own file brings.
_target_: trees.GivenTrees
