"""A corpus ready for training: read, checked, and split by sentence."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from absc.config.data import CorpusConfig
from absc.corpora import downloads, statements
from absc.data.overlap import SentenceHashes, text_hash
from absc.data.reading import SentimentFile, read_labelled
from absc.document import Document, Example, examples_of
from trees.errors import InputError, excerpt
from trees.io.storage import digest, file_sha256

log = logging.getLogger(__name__)
SPLITS = ("train", "dev", "test")
_SPLIT_NAMES = {"train": "training", "dev": "validation", "test": "test"}
_PAIRS = (("test", "train"), ("dev", "train"), ("test", "dev"))


@dataclass(frozen=True)
class Split:
    """A file's usable rows, and the examples that they give.

    A table repeats a text for each of its aspects. `documents` also has the texts with no
    example, which a tagger must see. `scheme` names the annotation scheme that a model should
    follow, if not its default.
    """

    examples: Sequence[Example] = ()
    documents: Sequence[Document] = ()
    scheme: str | None = None

    @classmethod
    def of(cls, rows: Sequence[Document]) -> "Split":
        return cls(examples_of(rows), [row for row in rows if not row.skipped and row.sentence])

    @classmethod
    def join(cls, splits: Sequence["Split"]) -> "Split":
        examples = [example for split in splits for example in split.examples]
        return cls(examples, [document for split in splits for document in split.documents])

    @property
    def texts(self) -> list[str]:
        """Its distinct texts."""
        return list(dict.fromkeys(document.text for document in self.documents))

    @cached_property
    def hashes(self) -> SentenceHashes:
        return SentenceHashes.of(self.texts)

    def where(self, keep: Callable[[Example | Document], bool]) -> "Split":
        return Split(list(filter(keep, self.examples)), list(filter(keep, self.documents)))

    def divide(self, share: float) -> tuple["Split", "Split"]:
        """That share of the sentences, and the rest. Hashes rank them, so no seed matters."""
        hashes = sorted(map(digest, {example.sentence for example in self.examples}))
        last = hashes[max(1, round(share * len(hashes))) - 1]
        return (
            self.where(lambda text: digest(text.sentence) <= last),
            self.where(lambda text: digest(text.sentence) > last),
        )

    def fold(self, number: int, folds: int) -> tuple["Split", "Split"]:
        """One of `folds` parts of the sentences, and the rest. As in `divide`, no seed matters."""
        labelled = {example.sentence for example in self.examples}
        if len(labelled) < folds:
            raise InputError(f"{len(labelled)} sentences are too few for data.folds={folds}.")
        others = {document.sentence for document in self.documents} - labelled
        chosen = {*[*sorted(labelled, key=digest), *sorted(others, key=digest)][number::folds]}
        return (
            self.where(lambda text: text.sentence in chosen),
            self.where(lambda text: text.sentence not in chosen),
        )


@dataclass(frozen=True)
class Corpus:
    """Three splits. `dev` is empty under the paper protocol, which selects on the test set.

    Attributes:
        hashes: of the files of each split.
        removed_sentences, removed_examples: those that left `train`, as a scored split has them.
    """

    train: Split
    dev: Split
    test: Split
    labels: list[str]
    hashes: dict[str, str]
    removed_sentences: int = 0
    removed_examples: int = 0

    def with_share(self, share: float) -> "Corpus":
        """With only that share of the training sentences. A larger share holds a smaller one."""
        if share == 1:
            return self
        train, _ = self.train.divide(share)
        if absent := sorted(set(self.labels) - {example.label for example in train.examples}):
            raise InputError(f"train_share={share} leaves no example of the label {absent[0]!r}.")
        return replace(self, train=train)

    def without_overlap(self, name: str, held_out: Sequence[Split]) -> "Corpus":
        """Without the training texts that overlap with any of the `held_out` splits.

        Args:
            name: what to call the training data in the error, if none of it is left.
        """
        scored = SentenceHashes.of(Split.join(held_out).texts)
        shared = set(filter(scored.overlaps, self.train.texts))
        train = self.train.where(lambda row: row.text not in shared)
        if not train.examples:
            raise InputError(
                f"Every sentence of {name} is also in the validation or test set, so nothing is "
                "left to train on. Give separate files, or leave data.dev and data.test unset to "
                "hold sentences out."
            )
        return replace(
            self,
            train=train,
            removed_sentences=self.removed_sentences + len(set(map(text_hash, shared))),
            removed_examples=self.removed_examples + len(self.train.examples) - len(train.examples),
        )

    def overlap(self) -> dict[str, int]:
        """What left the training set, and what the splits still share, as in `test_in_train`."""
        splits = {name: getattr(self, name) for name in SPLITS}
        return {
            "removed_sentences": self.removed_sentences,
            "removed_examples": self.removed_examples,
            **{f"{a}_in_{b}": splits[b].hashes.count(splits[a].texts) for a, b in _PAIRS},
        }


def overlap_caveats(counts: Mapping[str, int]) -> list[str]:
    """A caveat for each two splits that share sentences, given `Corpus.overlap`."""
    return [
        f"the {_SPLIT_NAMES[b]} set also holds {count} of the {_SPLIT_NAMES[a]} sentences"
        for a, b in _PAIRS
        if (count := counts.get(f"{a}_in_{b}"))
    ]


def load_corpus(
    data: CorpusConfig, protocol: str = "heldout", layers: bool = False, fold: int | None = None
) -> Corpus:
    """Read a corpus's files. A split that has no file is held out from the training sentences.

    Args:
        protocol: `heldout`, or `paper`, which has no validation set.
        layers: the model also learns opinion words and categories, so their columns are read.
        fold: with `data.folds`, the part of the training sentences that is the test set.
    """
    if data.folds and fold is None:
        raise InputError(f"data.folds needs `absc train` and a fold from 0 to {data.folds - 1}.")
    data = data.model_copy(update={"test": None}) if data.folds else data
    train = ", ".join(_training_files(data))
    files = {split: [open_split(data, n) for n in names] for split, names in data.files().items()}
    every_file = list(chain(*files.values()))
    rows = dict(zip(every_file, read_labelled(every_file, data.labels, layers), strict=True))
    splits = {
        split: Split.of([row for file in group for row in rows[file]])
        for split, group in files.items()
    }
    counts = Counter(str(example.label) for example in splits["train"].examples)
    if layers:  # A label may occur on implicit aspects alone, which give no example.
        opinions = (o for document in splits["train"].documents for o in document.labelled)
        counts.update(str(o.label) for o in opinions if o.opinion_spans)
    labels = sorted(counts)
    if len(labels) < 2:
        raise InputError(f"{train} has only the label {labels[0]!r}; two are needed.")
    if rare := [label for label in labels if counts[label] < min(3, counts.total() / 50)]:
        log.warning("%d labels are nearly unused, such as %s. A typo?", len(rare), excerpt(rare[0]))
    for file in every_file:
        for opinion in (opinion for row in rows[file] for opinion in row.given):
            if opinion.label not in labels:
                cause = f"the label {excerpt(str(opinion.label))} never occurs in training"
                known = excerpt(", ".join(labels))
                raise file.read_log.error(opinion.line, f"{cause} ({known}).")

    if data.folds and fold is not None:
        splits["test"], splits["train"] = splits["train"].fold(fold, data.folds)
    if protocol == "paper":
        splits["dev"] = Split()
    for split in ("test", "dev"):
        if split not in splits:
            splits[split], splits["train"] = splits["train"].divide(data.held_out)
            if not splits["train"].examples:
                raise InputError(
                    "There are too few training sentences to hold some out for validation and "
                    "testing. Add more, or give data.dev and data.test."
                )
    hashes = {split: files_hash([file.path for file in group]) for split, group in files.items()}
    return Corpus(splits["train"], splits["dev"], splits["test"], labels, hashes)


def files_hash(paths: Sequence[Path]) -> str:
    """The SHA-256 of a split's one file, or a digest of those of its several."""
    hashes = list(map(file_sha256, paths))
    return hashes[0] if len(hashes) == 1 else digest(hashes)


def _training_files(data: CorpusConfig) -> list[str]:
    if data.train is None:
        raise InputError(
            "This corpus has no training set. Name one with data.train, or train on another "
            "corpus and score this one with `absc evaluate`."
        )
    return data.files()["train"]


def open_split(data: CorpusConfig, name: str) -> SentimentFile:
    """Open one of a corpus's files by its `name` there. A public one is downloaded if need be."""
    fetch = statements.fetch if statements.is_set(name) else downloads.fetch
    path = fetch(name) if data.source == "public" else data.root / name
    if data.source == "bundled" and (Path(name).is_absolute() or not path.is_file()):
        raise InputError(f"{name!r} is not part of the demo corpus. Use data=custom.")
    return SentimentFile(path, data.skip_invalid, data.columns, data.offsets, as_settings=True)
