"""One file for each command that takes overrides, with its config and its function."""
