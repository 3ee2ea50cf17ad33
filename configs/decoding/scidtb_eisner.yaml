# @package trees
# The root rule and the bias are meant for words. Discourse decodes the matrix as it is.
root: free
short_arc_bias: false
