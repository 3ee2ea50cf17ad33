"""Scoring tree sources against treebanks."""
