"""Pretrained encoders: opening them, aligning words with their pieces, and running their layers."""
