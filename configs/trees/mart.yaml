_target_: trees.Mart
impact: ${impact}
rule: as_run # Or as_printed.
right_bias: true
