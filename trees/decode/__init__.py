"""Decoders from a score matrix to a tree. `scores[d, h]` rates head h for dependent d."""
