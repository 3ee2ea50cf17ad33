"""Typed settings, and the tree sources that are built from them."""
