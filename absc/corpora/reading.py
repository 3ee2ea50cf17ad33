"""Any sentiment file, recognised by its content."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from absc.corpora import jsonl, semeval, table, three_line
from absc.corpora.example import Example, Tally
from absc.corpora.labels import LabelMap, name_labels
from trees.errors import InputError
from trees.io.textfile import TextFile

_HEAD_CHARACTERS = 2**16
_XML = re.compile(r"<(\?xml|!DOCTYPE|!--|sentences?\b|reviews?\b)", re.IGNORECASE)
_JSON = re.compile(r'\[?\s*\{\s*"[^"\n]*"\s*:')


class SentimentFile:
    """Streams a file's examples, with their labels as written."""

    def __init__(self, path: str | Path, skip_invalid: bool = False) -> None:
        self.text = TextFile(path)
        self.path = self.text.path
        self.tally = Tally(self.text, skip_invalid)
        self.format, self._read = self._recognise()

    def __iter__(self) -> Iterator[Example]:
        self.tally.counts.clear()
        is_empty = True
        for example in self._read(self.tally):
            is_empty = False
            yield example
        if is_empty:
            why = "; ".join(self.tally.lines()) or f"read as {self.format}, it names no aspect"
            raise InputError(f"{self.path} has no usable example: {why}.")

    def _recognise(self) -> tuple[str, Callable[[Tally], Iterator[Example]]]:
        with self.text.open() as stream:
            head = stream.read(_HEAD_CHARACTERS).lstrip()
        if not head:
            raise InputError(f"{self.path} has no usable example: it is empty.")
        if _XML.match(head):
            return "XML", semeval.read
        if _JSON.match(head):
            return "JSON Lines", jsonl.read
        if header := table.find_header(self.text):
            name = "TSV" if header.delimiter == "\t" else "CSV"
            return name, partial(table.read, header=header)
        if three_line.MARKER in head or self.path.suffix.lower() in (".seg", ".raw", ".dat"):
            return "three-line", three_line.read
        raise self.text.error(
            1,
            f"the format is not recognised. Expected three-line examples with a "
            f"{three_line.MARKER} marker, SemEval XML, JSON Lines, or a table with a header that "
            f"names the columns text and aspect in its first {table.HEADER_WITHIN_LINES} lines.",
        )


def read_labelled(files: Sequence[SentimentFile], mapping: LabelMap | None) -> list[list[Example]]:
    """Each file's examples with label names, which are settled for all the files together."""
    contents = [list(file) for file in files]
    names = name_labels(
        {example.label for examples in contents for example in examples if example.label},
        mapping,
        source=", ".join(str(file.path) for file in files),
        signed=all(file.format == "three-line" for file in files),
    )
    named: list[list[Example]] = []
    for file, examples in zip(files, contents, strict=True):
        named.append([])
        for example in examples:
            if example.label and names[example.label] is None:
                file.tally.note(example.line, "dropped: a label that the mapping drops")
            else:
                named[-1].append(replace(example, label=example.label and names[example.label]))
    return named
