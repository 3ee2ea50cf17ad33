"""Reading files: the detection of a format, and a reader for each."""
