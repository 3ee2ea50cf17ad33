"""A finished run at work on new text. Nothing here imports training code."""
