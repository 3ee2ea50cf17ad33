"""One file for each command that takes overrides, with its `NameConfig` and its `name`."""
