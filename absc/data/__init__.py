"""Sentiment data: from the files that users bring to documents, and to a corpus's splits."""
