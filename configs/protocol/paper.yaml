# @package _global_
# As published: training selects on the test set, and probes are told the gold root.
protocol: paper
