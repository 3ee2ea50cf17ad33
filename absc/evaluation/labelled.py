"""The examples that a run is scored on: a file, or a split of a named corpus."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from absc import paths
from absc.config.compose import from_mapping
from absc.config.data import XML_CORPORA, XML_FILES, CorpusConfig
from absc.corpora.corpus import files_hash, load_corpus, open_split
from absc.data.labels import LabelMap
from absc.data.reading import SentimentFile, read_labelled
from absc.document import Document, examples_of
from absc.metrics import Counts, count, sentence_numbers
from absc.runs.result import Result
from trees.errors import InputError, excerpt, require_choice
from trees.io.storage import digest
from trees.io.textfile import line_error

log = logging.getLogger(__name__)
_ARTS_SUFFIXES = ("", "_adv1", "_adv2", "_adv3")  # In the order of `REWRITES`.


class Labelled:
    """The labelled documents of a file or of a split's files, with their examples.

    Attributes:
        rewrites, units: on ARTS, each example's kind of rewrite and the example that it rewrites.
        sentences: each example's sentence number. A rewrite takes that of its source.
    """

    def __init__(self, paths: Sequence[Path], documents: Sequence[Document]) -> None:
        self.path, self.documents, self.file_hash = paths[0], documents, files_hash(paths)
        self.examples = examples_of(documents)
        self.texts = [document.text for document in documents if not document.skipped]
        self.rewrites, self.units, sources = _arts_rewrites(documents)
        self.sentences = sentence_numbers(sources or (e.sentence for e in self.examples))
        content = [(example.words, example.aspect, example.label) for example in self.examples]
        self.fingerprint = digest([self.file_hash, content])

    def require_known(self, labels: list[str], run: Path) -> None:
        for example in self.examples:
            if example.label not in labels:
                raise line_error(
                    self.path,
                    example.opinion.line,
                    f"the run {run} never saw the label {excerpt(str(example.label))}. It knows "
                    f"{excerpt(', '.join(labels), 200)}. --labels renames a label, or drops it "
                    "with the name null.",
                )

    def robustness(self, is_right: Sequence[bool]) -> Counts:
        """The counts behind ARS (Xing et al., 2020): a unit is right if all its members are."""
        by_source: dict[int, dict[str, bool]] = defaultdict(dict)
        for source, unit, right in zip(self.sentences, self.units, is_right, strict=True):
            by_source[source][unit] = by_source[source].get(unit, True) and right
        return count([{"ars": list(units.values())} for units in by_source.values()])


class Source:
    """The file or corpus that the user named. `absc.evaluate` explains the arguments.

    Its labels may depend on the run, so it is read once for each way to name them.
    """

    def __init__(
        self, name: str | Path, split: str | None, labels: LabelMap | None, **options: Any
    ) -> None:
        self._path = Path(name).expanduser()
        self.corpus = None if self._path.is_file() else _named_corpus(str(name))
        self._names = [str(name), XML_CORPORA.get(str(name), "")] if self.corpus else []
        self._labels, self._options = labels, options
        self._read: dict[str, Labelled] = {}
        if split is not None:
            require_choice("The split", split, ("test", "validation"))
        # A file is one split already, which the user may still name.
        self.split = split or ("test" if self.corpus else None)
        self.heading = {"on": self._path.name} | ({"split": self.split} if self.split else {})

    def for_run(self, run: Result) -> Labelled:
        """The data, with labels named as in the run's training unless it is another corpus."""
        trained_on, corpus = run.corpus_settings[self._counterpart(run)], self.corpus
        is_tagger = run.finds_aspects
        if corpus and is_tagger and corpus.train != trained_on["train"]:
            files = {split: XML_FILES[f] for split, f in corpus.locations() if f in XML_FILES}
            corpus = corpus.model_copy(update=files)
        is_other = corpus and corpus.train != trained_on["train"]
        labels = self._labels or (None if is_other else trained_on["labels"])
        key = repr([labels, corpus, is_tagger])
        if key not in self._read:
            if labels and not self._labels:
                log.info("Naming the labels as in training, which --labels overrides.")
            self._read[key] = self._load(corpus, labels, is_tagger)
        return self._read[key]

    def scheme_in(self, run: Result) -> str | None:
        """The annotation scheme under which the run learnt this corpus, or data of the user's."""
        corpora, name = list(run.corpus_settings), self._counterpart(run)
        is_learnt = (
            name in self._names if self.corpus else run.corpus_settings[name]["source"] == "local"
        )
        schemes = run.config.get("data_schemes") or corpora
        return schemes[corpora.index(name)] if is_learnt else None

    def _counterpart(self, run: Result) -> str:
        """Which of the run's corpora this is. For a file, that is the user's own data, if any."""
        corpora = run.corpus_settings
        own = [name for name, data in corpora.items() if data["source"] == "local"]
        return next(name for name in (*(self._names or own), *corpora) if name in corpora)

    def _load(self, corpus: CorpusConfig | None, labels: LabelMap | None, layers: bool) -> Labelled:
        split = "test" if self.split == "test" else "dev"
        if corpus is None:
            files = [SentimentFile(self._path, **self._options)]
        elif names := corpus.files().get(split):
            files = [open_split(corpus.model_copy(update=self._options), name) for name in names]
        else:
            whole = load_corpus(corpus.model_copy(update={"labels": labels}), layers=layers)
            paths = [corpus.root / name for name in corpus.files()["train"]]
            return Labelled(paths, getattr(whole, split).documents)
        documents = [row for rows in read_labelled(files, labels, layers) for row in rows]
        return Labelled([file.path for file in files], documents)


def _named_corpus(name: str) -> CorpusConfig:
    known = {path.stem for path in paths.CONFIGS.glob("data/*.yaml")} - {"custom", "treebank"}
    if name not in known:
        raise InputError(
            f"{name} is neither a file nor the name of a corpus, such as mams or arts_restaurant."
        )
    data = from_mapping("train", {"data": name}).settings["data"]
    if "format" in data:
        raise InputError(f"{name} is for `absc probe`: it has no sentiment labels to score.")
    return CorpusConfig.read(data, "data")


def _arts_rewrites(documents: Sequence[Document]) -> tuple[list[int], list[str], list[str]]:
    """Each example's kind of rewrite, unit and source sentence.

    All are empty unless every row's `key` is its `id` with one of ARTS's suffixes, or with none.
    """
    kinds, units, sources = [], [], {}
    for document in documents:
        unit, key = (str(document.fields.get(name, "")) for name in ("id", "key"))
        keys = [unit + suffix for suffix in _ARTS_SUFFIXES]
        for _ in document.given:
            if not unit or key not in keys:
                return [], [], []
            kinds.append(keys.index(key))
            units.append(unit)
            if key == unit or unit not in sources:
                sources[unit] = document.sentence
    return (kinds, units, [sources[unit] for unit in units]) if any(kinds) else ([], [], [])
