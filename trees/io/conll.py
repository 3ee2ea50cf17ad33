"""Reading and writing CoNLL-U."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from trees.errors import InputError, excerpt
from trees.io.storage import atomic_path
from trees.io.textfile import TextFile
from trees.tree import ROOT, Graph, Tree

_COLUMNS = 10
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # A multiword range, or an empty node.


@dataclass(frozen=True)
class ParsedSentence:
    """A sentence of a CoNLL-U file.

    Attributes:
        words: Its word forms.
        tree: Its tree, with labels if the file names relations.
        is_punctuation: For each word, whether its tag or its relation says so.
        fine_tags: Each word's XPOS tag.
        line: The number of its first word's line.
    """

    words: tuple[str, ...]
    tree: Tree
    is_punctuation: tuple[bool, ...]
    fine_tags: tuple[str, ...]
    line: int


def read_conllu(path: str | Path) -> list[ParsedSentence]:
    """Read a CoNLL-U file, without its multiword ranges and empty nodes.

    Lines are split at tabs only. The `conllu` package also splits forms at runs of spaces.

    Args:
        path: The file, which may be gzipped.

    Returns:
        Its sentences, in order.

    Raises:
        InputError: The file holds no sentence, or a line is malformed.
    """
    file = TextFile(path)
    rows: list[tuple[int, list[str]]] = []
    sentences = []
    for number, line in chain(file.lines(), [(0, "")]):
        if not line.strip():
            if rows:
                sentences.append(_sentence(file, rows))
                rows = []
        elif not line.lstrip().startswith("#"):
            fields = [field.strip(" ") or field for field in line.rstrip().split("\t")]
            if len(fields) != _COLUMNS:
                cause = f"CoNLL-U has {_COLUMNS} tab-separated columns, not {len(fields)}."
                if len(fields) == 3:
                    cause += " Three-column files, such as NLTK's .dp, are not UD."
                raise file.error(number, cause)
            if not _NOT_A_WORD.fullmatch(fields[0]):
                rows.append((number, fields))
    if not sentences:
        raise InputError(f"{file.path} holds no sentence.")
    return sentences


def _sentence(file: TextFile, rows: list[tuple[int, list[str]]]) -> ParsedSentence:
    heads = {str(head): head - 1 for head in range(len(rows) + 1)}
    for expected, (number, fields) in enumerate(rows, start=1):
        if fields[0] != str(expected):
            raise file.error(number, f"expected word id {expected}, found {excerpt(fields[0])}.")
        if not fields[1]:
            raise file.error(number, "the word is empty.")
        if fields[6] not in heads:
            cause = f"the head must be from 0 to {len(rows)}, not {excerpt(fields[6])}."
            raise file.error(number, cause)
    line = rows[0][0]
    _, words, _, tags, fine_tags, _, head_ids, relations, *_ = zip(
        *(fields for _, fields in rows), strict=True
    )
    if (roots := head_ids.count("0")) != 1:
        raise file.error(line, f"this sentence has {roots} roots (head 0), and needs one.")
    is_unlabelled = set(relations) <= {"_", "dep", "root"}
    try:
        tree = Tree([heads[head] for head in head_ids], None if is_unlabelled else relations)
    except InputError as error:
        raise file.error(line, "the heads of this sentence form a cycle.") from error
    is_punctuation = tuple(
        tag == "PUNCT" or relation == "punct" for tag, relation in zip(tags, relations, strict=True)
    )
    return ParsedSentence(words, tree, is_punctuation, fine_tags, line)


def write_conllu(path: Path, parses: Iterable[tuple[Sequence[str], Sequence[int] | Tree]]) -> None:
    """Write a CoNLL-U file atomically.

    Args:
        path: The file.
        parses: Each sentence's words, with its tree or with heads that are numbered as in `Tree`.
    """
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        for number, (words, parse) in enumerate(parses, start=1):
            if isinstance(parse, Graph):
                raise InputError(f"{path} can hold only trees, and this source gives graphs.")
            heads, labels = (
                (parse.heads, parse.labels) if isinstance(parse, Tree) else (parse, None)
            )
            forms = [re.sub(r"[\t\r\n]", " ", word) for word in words]
            file.write(f"# sent_id = {number}\n# text = {' '.join(forms)}\n")
            for word, (form, head) in enumerate(zip(forms, heads, strict=True), start=1):
                relation = labels[word - 1] if labels else "root" if head == ROOT else "dep"
                file.write(f"{word}\t{form}\t_\t_\t_\t_\t{head + 1}\t{relation}\t_\t_\n")
            file.write("\n")
