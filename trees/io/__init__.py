"""Files: text as people save it, CoNLL-U, and writes that appear whole or not at all."""
