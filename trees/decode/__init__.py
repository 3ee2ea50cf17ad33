"""Decoders: arrays in, structure out. `scores[d, h]` rates head h for dependent d."""
