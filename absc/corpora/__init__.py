"""Sentiment data: from the files that users bring to examples of words."""
