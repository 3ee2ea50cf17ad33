"""Analysing reviews: from a file of reviews to opinions, counts and a page."""
