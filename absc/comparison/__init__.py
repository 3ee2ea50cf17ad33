"""Comparing runs: tables and plots of their scores, with paired intervals."""
