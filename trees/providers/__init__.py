"""The built-in tree sources."""
