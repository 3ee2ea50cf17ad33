"""Finished runs, scored on any labelled data."""
