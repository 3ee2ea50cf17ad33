"""From result files to tables that say whether a difference is real."""
