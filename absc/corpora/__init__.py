"""Corpora for training and scoring: downloads, splits and mixtures."""
