"""File handling: text in any encoding, CoNLL-U, atomic writes and caches."""
