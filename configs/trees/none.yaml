# @package _global_
# For a model that can do without.
trees: null
