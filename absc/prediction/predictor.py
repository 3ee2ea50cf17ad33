"""Labels for new text, from a training run's folder."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from absc.corpora.document import Document
from absc.corpora.example import Example
from absc.corpora.labels import CONFLICT
from absc.corpora.placing import locate
from absc.corpora.reading import SentimentFile
from absc.models.batches import probabilities
from absc.models.model import Extractor, Texts, View
from absc.models.pipeline import Pipeline, Recipe
from absc.runs.saved_model import load_model
from trees.encoder.checkpoint import pick_device
from trees.errors import InputError
from trees.tree import Span, Tree

log = logging.getLogger(__name__)
_CHUNK = 256
_CHUNK_CHARACTERS = 50_000


@dataclass(frozen=True)
class Prediction:
    """`words` are those that the model saw, and `span` is the aspect's place among them.

    `start` and `end` are its place in the characters of the text as given.
    """

    aspect: str
    label: str
    probabilities: dict[str, float]
    words: tuple[str, ...]
    span: Span
    line: int
    tree: Tree | None
    weights: list[float] | None
    start: int
    end: int


class Predictor:
    """Made by `absc.load`."""

    def __init__(
        self,
        run: Path,
        device: str,
        trees: str | Path | None,
        trust_provider: bool,
        any_language: bool = False,
    ) -> None:
        self._any_language = any_language
        saved = load_model(run, device)
        if trees is not None:
            if "trees" not in saved.recipe:
                raise InputError("This run's model uses no trees, so it cannot take yours.")
            saved.recipe["trees"] = {"_target_": "trees.ConlluTrees", "path": str(trees)}
            saved.recipe["by_sentence"] = False
        if not trust_provider:
            saved.require_trust()
        self.labels = saved.labels
        self._pipeline = Pipeline(Recipe.read(saved.recipe))
        found, trained = self._pipeline.fingerprints, saved.fingerprints
        if found.get("vectors") != trained.get("vectors"):
            raise InputError(
                f"The {saved.recipe['vectors']['name']} vectors here ({found.get('vectors')}) are "
                f"not those that {run} was trained on ({trained.get('vectors')})."
            )
        if trees is None and found.get("trees") != trained.get("trees"):
            log.warning("The tree source has changed since training, so labels may differ.")
        if found.get("model") != trained.get("model"):
            log.warning("The model's code has changed since training, so labels may differ.")
        self._model = self._pipeline.model
        self._network = self._pipeline.build_network(len(self.labels))
        self._model.load(self._network, run)
        self._network.to(pick_device(device)).eval()

    @property
    def finds_aspects(self) -> bool:
        return isinstance(self._model, Extractor)

    def predict(
        self, text: str, aspect: str, *, start: int | None = None, ordinal: int | None = None
    ) -> Prediction:
        """If the aspect occurs twice, give its `start` character or its `ordinal` (from 0)."""
        (prediction,) = self.predict_examples([locate(text, aspect, start=start, ordinal=ordinal)])
        return prediction

    def extract(self, text: str) -> list[Prediction]:
        """Find the aspects of a text of any length, and classify each."""
        return self._extract([Document(text)])[0]

    def predict_file(
        self,
        path: str | Path,
        *,
        skip_invalid: bool = False,
        columns: Mapping[str, str | None] | None = None,
    ) -> Iterator[Prediction]:
        """Stream the predictions for a file in any sentiment format. Its labels are ignored."""
        file = SentimentFile(path, skip_invalid, columns)
        for _, found in self.predict_rows(file):
            yield from found
        file.tally.warn()

    def predict_rows(self, file: SentimentFile) -> Iterator[tuple[Document, list[Prediction]]]:
        """`predict_documents` for a file. The run finds the aspects if the file names none."""
        if file.names_aspects:
            return self.predict_documents(file.annotated(keep_conflict=CONFLICT in self.labels))
        if not self.finds_aspects:
            raise InputError(f"{file.no_aspects} This run cannot find aspects; model=span can.")
        return self.predict_documents(file.documents(), extract=True)

    def predict_examples(self, examples: Iterable[Example]) -> Iterator[Prediction]:
        pending = iter(examples)
        while chunk := list(islice(pending, _CHUNK)):
            yield from self._classify(chunk)
        self._pipeline.report_cuts()

    def predict_documents(
        self, documents: Iterable[Document], *, extract: bool = False
    ) -> Iterator[tuple[Document, list[Prediction]]]:
        """Every document in turn, with a prediction for each aspect, whether named or found."""
        for chunk in _chunks(documents):
            if extract:
                yield from zip(chunk, self._extract(chunk), strict=True)
                continue
            examples = [document.examples() for document in chunk]
            found = iter(self._classify([example for own in examples for example in own]))
            for document, own in zip(chunk, examples, strict=True):
                yield document, list(islice(found, len(own)))
        self._pipeline.report_cuts()

    def _classify(self, examples: Sequence[Example]) -> list[Prediction]:
        if not examples:
            return []
        (encoded,) = self._pipeline.encode(Texts(self._pipeline.cut(examples)))
        rows = probabilities(self._network, encoded.samples).tolist()
        return [
            self._prediction(" ".join(e.aspect_words), e.offsets, e.line, view, row)
            for e, view, row in zip(examples, encoded.views, rows, strict=True)
        ]

    def _extract(self, documents: Sequence[Document]) -> list[list[Prediction]]:
        if not isinstance(self._model, Extractor):
            raise InputError(
                "This run cannot find aspects, so it must be given them: in an aspect column, or "
                "with --aspect. A run of model=span can find them."
            )
        texts = [Document("" if d.skipped else d.text, line=d.line) for d in documents]
        (encoded,) = self._pipeline.encode(Texts([], texts))
        found = self._model.extract(self._network, encoded)
        return [
            [
                self._prediction(d.text[slice(*f.offsets)], f.offsets, d.line, f.view, f.chances)
                for f in found.get(d.text, [])
            ]
            for d in texts
        ]

    def _prediction(
        self, aspect: str, offsets: Span, line: int, view: View, chances: list[float]
    ) -> Prediction:
        weights = self._model.word_weights(self._network, view)
        return Prediction(
            aspect=aspect,
            label=self.labels[chances.index(max(chances))],
            probabilities=dict(zip(self.labels, chances, strict=True)),
            words=view.words,
            span=view.aspect,
            line=line,
            tree=view.tree,
            weights=None if weights is None else weights.tolist(),
            start=offsets[0],
            end=offsets[1],
        )


def _chunks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Fewer documents at a time if they are long, so that memory is flat and progress shows."""
    chunk, size = [], 0
    for document in documents:
        chunk.append(document)
        size += len(document.text)
        if len(chunk) == _CHUNK or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
