"""Fitting networks. This is the only importer of Lightning."""
