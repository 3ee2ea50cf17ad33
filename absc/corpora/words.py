"""Raw text to words and sentences. The rules are in `trees`, whose providers need them too."""

from trees.cleaning import Cleaned, chunk_spans, clean
from trees.sentences import sentence_spans
from trees.words import is_inside_word, is_tokenised, split_words, trimmed, word_spans

__all__ = [
    "Cleaned",
    "chunk_spans",
    "clean",
    "is_inside_word",
    "is_tokenised",
    "sentence_spans",
    "split_words",
    "trimmed",
    "word_spans",
]
