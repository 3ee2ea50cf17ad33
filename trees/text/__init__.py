"""Raw text to sentences and words, with their offsets. It needs no torch."""
