_target_: outside.Star
impact: ${impact}
