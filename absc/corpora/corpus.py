"""A corpus ready for training: read, checked, and split by sentence."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from absc.config import paths
from absc.corpora import downloads
from absc.corpora.example import Example
from absc.corpora.labels import LabelMap
from absc.corpora.reading import SentimentFile, read_labelled
from trees.errors import InputError, excerpt, require_choice
from trees.io.storage import digest, file_sha256

log = logging.getLogger(__name__)
PROTOCOLS = ("heldout", "paper")


@dataclass(frozen=True)
class Corpus:
    """`dev` is empty under the paper protocol, which selects on the test set."""

    train: list[Example]
    dev: list[Example]
    test: list[Example]
    test_sentences: list[int]  # Numbered here, as cutting can part two aspects of one text.
    labels: list[str]
    hashes: dict[str, str]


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
) -> Corpus:
    """Read the files, and split off a share `held_out` of the training sentences for each gap."""
    require_choice("protocol", protocol, PROTOCOLS)
    if not isinstance(held_out, float) or not 0 < held_out < 1:
        raise InputError(f"data.held_out must be between 0 and 1; got {held_out!r}.")
    if labels is not None and not isinstance(labels, Mapping):
        raise InputError("data.labels must be a mapping, such as '{0:negative,1:positive}'.")
    given = {"train": train, "dev": dev, "test": test}
    files = {
        split: SentimentFile(_locate(source, str(name)), skip_invalid)
        for split, name in given.items()
        if name is not None
    }
    splits = dict(zip(files, read_labelled(list(files.values()), labels), strict=True))
    for split, file in files.items():
        splits[split] = _require_labels(file, splits[split])
        file.tally.warn()

    counts = Counter(str(example.label) for example in splits["train"])
    names = sorted(counts)
    if len(names) < 2:
        raise InputError(f"{files['train'].path} has only the label {names[0]!r}; two are needed.")
    if rare := [name for name in names if counts[name] < min(3, counts.total() / 50)]:
        log.warning("%d labels are nearly unused, such as %s. A typo?", len(rare), excerpt(rare[0]))
    for split in ("dev", "test"):
        if split in files:
            _check_against_training(files[split], splits[split], splits["train"], names)

    for split in ("test", "dev") if protocol == "heldout" else ("test",):
        if split not in splits:
            splits["train"], splits[split] = split_by_sentence(splits["train"], held_out)
    numbers: dict[str, int] = {}
    return Corpus(
        splits["train"],
        splits["dev"] if protocol == "heldout" else [],
        splits["test"],
        [numbers.setdefault(example.sentence, len(numbers)) for example in splits["test"]],
        names,
        {split: file_sha256(file.path) for split, file in files.items()},
    )


def all_examples(data: Mapping[str, Any]) -> Iterator[Example]:
    """Every example of a `data` setting, whether or not it has a label."""
    for split in ("test", "dev", "train"):
        if data[split] is not None:
            file = SentimentFile(_locate(data["source"], str(data[split])), data["skip_invalid"])
            yield from file
            file.tally.warn()


def split_by_sentence(examples: list[Example], share: float) -> tuple[list[Example], list[Example]]:
    """(kept, held out). Sentences are ranked by their hash, so no seed or row order matters."""
    sentences = sorted({example.sentence for example in examples}, key=digest)
    held = set(sentences[: max(1, round(share * len(sentences)))])
    if len(held) == len(sentences):
        raise InputError(
            "There are too few training sentences to hold some out for validation and testing. "
            "Add more, or give data.dev and data.test."
        )
    return (
        [example for example in examples if example.sentence not in held],
        [example for example in examples if example.sentence in held],
    )


def _locate(source: str, name: str) -> Path:
    require_choice("data.source", source, ("local", "public", "bundled"))
    if source == "public":
        return downloads.fetch(name)
    if source == "bundled" and (Path(name).is_absolute() or not (paths.BUNDLED / name).is_file()):
        raise InputError(f"{name!r} is not part of the demo corpus. Use data=custom.")
    return paths.BUNDLED / name if source == "bundled" else Path(name)


def _require_labels(file: SentimentFile, examples: list[Example]) -> list[Example]:
    labelled = [example for example in examples if example.label]
    if not labelled:
        raise InputError(
            f"{file.path} has no labels (a label, polarity or sentiment field), so it can be "
            "used for prediction but not for training or scoring."
        )
    for example in examples:
        if not example.label:
            file.tally.reject(example.line, "no label", "the example has no label.")
    return labelled


def _check_against_training(
    file: SentimentFile, examples: list[Example], training: list[Example], labels: list[str]
) -> None:
    for example in examples:
        if example.label not in labels:
            cause = f"the label {excerpt(str(example.label))} never occurs in training"
            raise file.text.error(example.line, f"{cause} ({excerpt(', '.join(labels))}).")
    sentences = {example.sentence for example in examples}
    if shared := sentences & {example.sentence for example in training}:
        log.warning(
            "%s: %d of its %d sentences also occur in the training data.",
            file.path.name, len(shared), len(sentences),
        )  # fmt: skip
