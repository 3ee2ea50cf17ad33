"""Pretrained encoders: loading them, aligning words with subwords, and running their layers."""
