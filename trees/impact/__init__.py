"""Perturbed Masking: how much each unit of a text matters to each other unit."""
