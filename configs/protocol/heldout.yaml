# @package _global_
# No test data and no gold root steers anything.
protocol: heldout
