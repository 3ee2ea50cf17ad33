"""Trees that another parser made: in a CoNLL-U file, or in the corpus itself."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import zip_longest
from pathlib import Path

from trees.errors import InputError, excerpt
from trees.io.conll import read_conllu
from trees.io.storage import file_sha256
from trees.tree import Sentences, Tree


class GivenTrees:
    """The source `trees=given`. Its trees arrive with the corpus, so it can parse nothing else."""

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Raise `InputError`, since text that needs parsing has brought no tree."""
        raise InputError(
            "trees=given takes the heads that a corpus's own file brings, as token JSON does, and "
            "this text has none. Use another tree source, or --trees in prediction."
        )


class ConlluTrees:
    """A tree source that looks sentences up in a CoNLL-U file by their words.

    The order of the file's sentences does not matter, and nor do repeats.

    Args:
        path: The file.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        # Of two parses of one sentence, the first counts.
        self._parsed = {parsed.words: parsed for parsed in reversed(read_conllu(self.path))}
        self.fingerprint = file_sha256(self.path)

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Look up each sentence's tree.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence.

        Raises:
            InputError: The file lacks a sentence.
        """
        if missing := [words for words in sentences if tuple(words) not in self._parsed]:
            raise InputError(
                f"{self.path} has no tree for {len(missing)} of {len(sentences)} sentences, such "
                f"as {excerpt(' '.join(missing[0]))}.{self._mismatch(missing[0])} Parse the words "
                "that `absc induce trees=position save_trees=words.conllu` writes, unchanged."
            )
        return [self._parsed[tuple(words)].tree for words in sentences]

    def _mismatch(self, words: Sequence[str]) -> str:
        by_text = {" ".join(known): parsed for known, parsed in self._parsed.items()}
        for text in get_close_matches(" ".join(words), by_text, n=1, cutoff=0.8):
            nearest = by_text[text]
            pairs = zip_longest(words, nearest.words, fillvalue="")
            for number, (expected, actual) in enumerate(pairs, start=1):
                if expected != actual:
                    return (
                        f" The nearest starts at line {nearest.line}, where word {number} is "
                        f"{excerpt(actual)} and not {excerpt(expected)}."
                    )
        return ""
