"""Dependency and discourse treebanks, as words with gold heads."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from trees.errors import InputError
from trees.io.conll import ParsedSentence, read_conllu
from trees.io.textfile import TextFile
from trees.tree import ROOT

log = logging.getLogger(__name__)

NO_HEAD = -2  # Matches no head, predicted or gold.
SHORT_SENTENCE_WORDS = 10
_NON_WORD_TAGS = {",", ".", ":", "``", "''", "-LRB-", "-RRB-", "$", "#", "HYPH", "NFP"}


@dataclass(frozen=True)
class GoldTree:
    """Plain heads, numbered as in `Tree`: annotated data is not always a valid tree."""

    words: tuple[str, ...]
    heads: tuple[int, ...]
    is_punctuation: tuple[bool, ...]

    @property
    def root(self) -> int:
        return self.heads.index(ROOT)


def read_treebank(path: Path) -> list[GoldTree]:
    return [GoldTree(s.words, s.tree.heads, s.is_punctuation) for s in read_conllu(path)]


def read_wsj10_u(path: Path) -> list[GoldTree]:
    """The short sentences of a converted Penn Treebank, without their punctuation."""
    stripped = [tree for parsed in read_conllu(path) if (tree := _without_punctuation(parsed))]
    short = [tree for tree in stripped if len(tree.words) <= SHORT_SENTENCE_WORDS]
    if not short:
        raise InputError(f"{path} has no sentence of at most {SHORT_SENTENCE_WORDS} words.")
    log.info("%s: kept the %d short sentences of %d.", path.name, len(short), len(stripped))
    return short


def _without_punctuation(parsed: ParsedSentence) -> GoldTree | None:
    kept = [
        word
        for word, tag in enumerate(parsed.fine_tags)
        if not parsed.is_punctuation[word] and tag not in _NON_WORD_TAGS
    ]
    renumbered = {ROOT: ROOT} | {word: new for new, word in enumerate(kept)}
    heads = []
    for word in kept:
        head = parsed.tree.heads[word]
        while head not in renumbered:
            head = parsed.tree.heads[head]
        heads.append(renumbered[head])
    if not heads:
        return None
    # A root that was punctuation can leave several orphans. The first takes the others.
    root = heads.index(ROOT)
    heads = [root if head == ROOT and word != root else head for word, head in enumerate(heads)]
    return GoldTree(tuple(parsed.words[word] for word in kept), tuple(heads), (False,) * len(kept))


def scidtb_files(folder: Path) -> list[Path]:
    if files := sorted(folder.glob("*.dep")):
        return files
    raise InputError(f"{folder} holds no .dep file. Give a SciDTB folder, such as test/gold.")


def read_scidtb(path: Path) -> list[GoldTree]:
    """One document, whose "words" are its discourse units."""
    file = TextFile(path)
    try:
        _, *nodes = json.loads("\n".join(line for _, line in file.lines()))["root"]
        units = tuple(node["text"].strip().replace("<S>", "").strip() for node in nodes)
        parents = [int(node["parent"]) for node in nodes]
        in_order = [node["id"] for node in nodes] == list(range(1, len(nodes) + 1))
    except json.JSONDecodeError as error:
        raise file.error(error.lineno, f"this is not valid JSON ({error.msg}).") from error
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = "a `root` list of nodes with `id`, `parent` and `text`"
        raise InputError(f"{path} is not a SciDTB document, which is {cause}.") from error
    if not in_order or 0 not in parents or max(parents) > len(nodes):
        cause = "ids must count up from 0, each parent must be an id, and one must be 0"
        raise InputError(f"{path}: {cause}.")
    if parents.count(0) > 1:
        log.warning("%s has %d roots; each counts.", path.name, parents.count(0))
    if min(parents) < 0:
        log.warning("%s has a unit with no parent, which no system can get right.", path.name)
    heads = tuple(parent - 1 if parent >= 0 else NO_HEAD for parent in parents)
    return [GoldTree(units, heads, (False,) * len(units))]
