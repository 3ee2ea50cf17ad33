"""The examples that a run is scored on: a file, or a split of a named corpus."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from absc.config import paths
from absc.config.compose import from_mapping
from absc.config.data import XML_FILES, CorpusSettings
from absc.corpora.columns import ColumnMap
from absc.corpora.corpus import load_corpus, locate_file, require_labels
from absc.corpora.document import Document, examples_of
from absc.corpora.example import Example
from absc.corpora.labels import LabelMap
from absc.corpora.overlap import SentenceHashes
from absc.corpora.reading import SentimentFile, read_documents
from absc.evaluation.arts import Rewrites, rewrites_of
from absc.runs.result import Result
from absc.runs.saved_model import load_model
from absc.runs.stored_corpus import stored_corpus
from trees.errors import InputError, excerpt, require_choice
from trees.io.storage import digest, file_sha256
from trees.io.textfile import line_error

log = logging.getLogger(__name__)
SPLITS = ("test", "validation")


@dataclass(frozen=True)
class Labelled:
    """`held_out` is the share of the file's sentences that these are, if they are not all."""

    path: Path
    documents: list[Document]
    examples: list[Example]
    held_out: float | None = None

    @cached_property
    def texts(self) -> list[str]:
        return [document.text for document in self.documents if not document.skipped]

    @cached_property
    def rewrites(self) -> Rewrites | None:
        return rewrites_of(self.documents)

    @cached_property
    def sentences(self) -> list[int]:
        """For each example, the number of the sentence that it stands or falls with."""
        keys = self.rewrites.sources if self.rewrites else [e.sentence for e in self.examples]
        numbers: dict[str, int] = {}
        return [numbers.setdefault(key, len(numbers)) for key in keys]

    @cached_property
    def fingerprint(self) -> str:
        examples = [(e.words, e.aspect, e.label) for e in self.examples]
        return digest([file_sha256(self.path), examples])

    def require_known(self, labels: list[str], run: Path) -> None:
        for example in self.examples:
            if example.label not in labels:
                raise line_error(
                    self.path,
                    example.line,
                    f"the run {run} never saw the label {excerpt(str(example.label))}. It knows "
                    f"{excerpt(', '.join(labels), 200)}. --labels renames a label, or drops it "
                    "with the name null.",
                )

    def overlap(self, folder: Path, run: Result) -> dict[str, int] | None:
        """How many of these sentences the run's `train` and `dev` have, if that can be known."""
        if stored := load_model(folder).sentence_hashes:
            hashes = {split: SentenceHashes.from_json(stored[split]) for split in stored}
        elif corpus := stored_corpus(run, self.path.parent):
            hashes = {split: SentenceHashes.of(corpus.texts(split)) for split in ("train", "dev")}
        else:
            return None
        return {split: known.count(self.texts) for split, known in hashes.items()}

    def was_trained_on(self, run: Result) -> bool:
        """Whether these examples come from the part of a file that the run learnt from.

        It compares files' hashes, which is all that a run without sentence hashes may allow.
        """
        hashes, config = run["data_hashes"], run["config"]
        if file_sha256(self.path) == hashes.get("also_train"):
            return True
        if file_sha256(self.path) != hashes["train"]:
            return False
        is_withheld = config["protocol"] == "heldout" and "dev" not in hashes
        return not (is_withheld and self.held_out and self.held_out <= config["data"]["held_out"])


class Source:
    """What the user named. Its labels may depend on the run, so it is read once for each naming."""

    def __init__(
        self,
        name: str | Path,
        split: str | None,
        labels: LabelMap | None,
        columns: ColumnMap | None,
        skip_invalid: bool,
    ) -> None:
        self._path = Path(name).expanduser()
        self._corpus = None if self._path.is_file() else _corpus(str(name))
        self._labels, self._columns, self._skip_invalid = labels, columns, skip_invalid
        self._read: dict[str, Labelled] = {}
        if split is not None:
            require_choice("The split", split, SPLITS)
        # A file is one split already, which the user may still name.
        self.split = split or ("test" if self._corpus else None)
        self.heading = {"on": self._path.name} | ({"split": self.split} if self.split else {})

    @property
    def is_named(self) -> bool:
        return self._corpus is not None

    def for_run(self, run: Result) -> Labelled:
        """Labels are named as in the run's training, unless this is another named corpus."""
        data, corpus = run["config"]["data"], self._corpus
        if (
            corpus
            and run["config"]["model"].get("name") == "span"
            and data["train"] != corpus.train
        ):
            files = {name: XML_FILES.get(file, file) for name, file in corpus.locations()}
            corpus = corpus.model_copy(update=files)
        is_own = corpus is None or corpus.train == data["train"]
        labels = self._labels or (data["labels"] if is_own else None)
        key = repr([labels, corpus])
        if key not in self._read:
            if labels and not self._labels:
                log.info("Naming the labels as in training, which --labels overrides.")
            self._read[key] = self._load(corpus, labels)
        return self._read[key]

    def _load(self, corpus: CorpusSettings | None, labels: LabelMap | None) -> Labelled:
        path = self._path
        if corpus:
            name = corpus.test if self.split == "test" else corpus.dev
            path = locate_file(corpus.source, name or corpus.train)
            if name is None:
                return self._held_out(corpus, path, labels)
        file = SentimentFile(path, self._skip_invalid, self._columns)
        documents = require_labels(file, read_documents([file], labels)[0])
        file.tally.warn()
        return Labelled(path, documents, examples_of(documents))

    def _held_out(self, data: CorpusSettings, path: Path, labels: LabelMap | None) -> Labelled:
        corpus = load_corpus("heldout", **data.model_dump(exclude={"labels"}), labels=labels)
        split = "test" if self.split == "test" else "dev"
        return Labelled(path, corpus.documents[split], getattr(corpus, split), data.held_out)


def _corpus(name: str) -> CorpusSettings:
    known = {path.stem for path in paths.CONFIGS.glob("data/*.yaml")} - {"custom", "treebank"}
    if name not in known:
        raise InputError(
            f"{name} is neither a file nor the name of a corpus, such as mams or arts_restaurant."
        )
    data = from_mapping("train", {"data": name}).config["data"]
    if "train" not in data or "format" in data:
        raise InputError(f"{name} is for `absc probe`: it has no sentiment labels to score.")
    return CorpusSettings.read(data, "data")
