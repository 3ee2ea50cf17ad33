# Distance along a chain is distance in the sentence.
_target_: trees.LeftChain
