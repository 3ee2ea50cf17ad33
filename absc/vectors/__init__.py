"""Frozen word vectors. They are looked up for each text, so there is no training vocabulary."""
