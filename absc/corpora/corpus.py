"""A corpus ready for training: read, checked, and split by sentence."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from absc.config import paths
from absc.corpora import downloads
from absc.corpora.columns import ColumnMap
from absc.corpora.document import Aspect, Document, examples_of
from absc.corpora.example import Example
from absc.corpora.labels import LabelMap
from absc.corpora.reading import SentimentFile, read_documents
from trees.errors import InputError, excerpt, require_choice
from trees.io.storage import digest, file_sha256

log = logging.getLogger(__name__)
PROTOCOLS = ("heldout", "paper")
_Text = TypeVar("_Text", Example, Document)


@dataclass(frozen=True)
class Corpus:
    """`dev` is empty under the paper protocol, which selects on the test set.

    `documents` has each split's texts for a tagger: each text once, with the aspects of all its
    rows, and also the texts that have no example.
    """

    train: list[Example]
    dev: list[Example]
    test: list[Example]
    test_sentences: list[int]  # Numbered here, as cutting can part two aspects of one text.
    labels: list[str]
    hashes: dict[str, str]
    documents: dict[str, list[Document]]
    removed_sentences: int = 0  # From `train`, since validation or test has them too.
    removed_examples: int = 0

    def texts(self, split: str) -> list[str]:
        """The distinct texts of `train`, `dev` or `test`."""
        return list(dict.fromkeys(row.text for row in self.documents[split]))


def load_corpus(
    protocol: str = "heldout",
    *,
    train: str,
    dev: str | None = None,
    test: str | None = None,
    source: str = "local",
    held_out: float = 0.1,
    labels: LabelMap | None = None,
    skip_invalid: bool = False,
    columns: ColumnMap | None = None,
) -> Corpus:
    """Read the files, and split off a share `held_out` of the training sentences for each gap."""
    require_choice("protocol", protocol, PROTOCOLS)
    if not isinstance(held_out, float) or not 0 < held_out < 1:
        raise InputError(f"data.held_out must be between 0 and 1; got {held_out!r}.")
    if labels is not None and not isinstance(labels, Mapping):
        raise InputError("data.labels must be a mapping, such as '{0:negative,1:positive}'.")
    given = {"train": train, "dev": dev, "test": test}
    files = {
        split: SentimentFile(locate_file(source, str(name)), skip_invalid, columns)
        for split, name in given.items()
        if name is not None
    }
    documents = dict(zip(files, read_documents(list(files.values()), labels), strict=True))
    splits = {}
    for split, file in files.items():
        labelled = require_labels(file, documents[split])
        splits[split], documents[split] = examples_of(labelled), _merged(labelled)
        file.tally.warn()

    counts = Counter(str(example.label) for example in splits["train"])
    names = sorted(counts)
    if len(names) < 2:
        raise InputError(f"{files['train'].path} has only the label {names[0]!r}; two are needed.")
    if rare := [name for name in names if counts[name] < min(3, counts.total() / 50)]:
        log.warning("%d labels are nearly unused, such as %s. A typo?", len(rare), excerpt(rare[0]))
    for split in ("dev", "test"):
        if split in files:
            _require_known_labels(files[split], splits[split], names)

    for split in ("test", "dev") if protocol == "heldout" else ("test",):
        if split not in splits:
            last = _last_held_out(splits["train"], held_out)
            splits["train"], splits[split] = _part(splits["train"], last)
            documents["train"], documents[split] = _part(documents["train"], last)
    if protocol == "paper":
        splits["dev"], documents["dev"] = [], []
    numbers: dict[str, int] = {}
    return Corpus(
        splits["train"],
        splits["dev"],
        splits["test"],
        [numbers.setdefault(example.sentence, len(numbers)) for example in splits["test"]],
        names,
        {split: file_sha256(file.path) for split, file in files.items()},
        documents,
    )


def load_training_file(data: Mapping[str, Any]) -> Corpus:
    """The whole training file of a `data` setting, with nothing held out, as a second corpus."""
    path = locate_file(data["source"], str(data["train"]))
    file = SentimentFile(path, data["skip_invalid"], data.get("columns"))
    documents = require_labels(file, read_documents([file], data["labels"])[0])
    file.tally.warn()
    examples = examples_of(documents)
    labels = sorted({str(example.label) for example in examples})
    splits = {"train": _merged(documents), "dev": [], "test": []}
    return Corpus(examples, [], [], [], labels, {"train": file_sha256(path)}, splits)


def all_examples(data: Mapping[str, Any]) -> Iterator[Example]:
    """Every example of a `data` setting, whether or not it has a label."""
    for split in ("test", "dev", "train"):
        if data[split] is not None:
            path = locate_file(data["source"], str(data[split]))
            file = SentimentFile(path, data["skip_invalid"], data.get("columns"))
            yield from file
            file.tally.warn()


def _last_held_out(examples: list[Example], share: float) -> str:
    """The highest hash to hold out. Sentences are ranked by it, so no seed or row order matters."""
    hashes = sorted(map(digest, {example.sentence for example in examples}))
    count = max(1, round(share * len(hashes)))
    if count == len(hashes):
        raise InputError(
            "There are too few training sentences to hold some out for validation and testing. "
            "Add more, or give data.dev and data.test."
        )
    return hashes[count - 1]


def _part(texts: list[_Text], last_held_out: str) -> tuple[list[_Text], list[_Text]]:
    """(kept, held out)."""
    parts: tuple[list[_Text], list[_Text]] = [], []
    for text in texts:
        parts[digest(text.sentence) <= last_held_out].append(text)
    return parts


def _merged(documents: list[Document]) -> list[Document]:
    """A table has a row for each aspect, which a tagger would take for the text's only one."""
    by_text: dict[str, list[Document]] = {}
    for document in documents:
        if not document.skipped and document.sentence:
            by_text.setdefault(document.text, []).append(document)
    merged = []
    for rows in by_text.values():
        aspects = [aspect for row in rows for aspect in row.aspects]
        usable = {(aspect.start, aspect.end) for aspect in aspects if not aspect.dropped}
        distinct = {
            (aspect.start, aspect.end, aspect.label): aspect
            for aspect in aspects
            if not aspect.dropped or (aspect.start, aspect.end) not in usable
        }
        merged.append(replace(rows[0], aspects=tuple(distinct.values())))
    return merged


def locate_file(source: str, name: str) -> Path:
    """The file that a `data` setting names. A public one is downloaded if need be."""
    require_choice("data.source", source, ("local", "public", "bundled"))
    if source == "public":
        return downloads.fetch(name)
    if source == "bundled" and (Path(name).is_absolute() or not (paths.BUNDLED / name).is_file()):
        raise InputError(f"{name!r} is not part of the demo corpus. Use data=custom.")
    return paths.BUNDLED / name if source == "bundled" else Path(name)


def require_labels(file: SentimentFile, documents: list[Document]) -> list[Document]:
    if not any(aspect.label and not aspect.dropped for d in documents for aspect in d.aspects):
        raise InputError(
            f"{file.path} has no labels (a label, polarity or sentiment field), so it can be "
            "used for prediction but not for training or scoring."
        )

    def required(aspect: Aspect) -> Aspect:
        if aspect.label or aspect.dropped:
            return aspect
        reason = file.tally.reject(aspect.line, "no label", "the example has no label.")
        return replace(aspect, dropped=reason)

    return [document.with_aspects(required) for document in documents]


def _require_known_labels(file: SentimentFile, examples: list[Example], labels: list[str]) -> None:
    for example in examples:
        if example.label not in labels:
            cause = f"the label {excerpt(str(example.label))} never occurs in training"
            raise file.tally.error(example.line, f"{cause} ({excerpt(', '.join(labels))}).")
