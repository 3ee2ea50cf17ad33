"""Prediction for new text. A training run brings its own runtime, so this needs no torch."""
