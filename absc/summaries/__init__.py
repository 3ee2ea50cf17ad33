"""Predicted opinions summed up by topic, group and time, as a table or an HTML report."""
