"""Labels for new text, from a training run's folder."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from absc.config.encoders import ENCODER_FOLDER
from absc.corpora.document import Document
from absc.corpora.example import Example
from absc.corpora.labels import CONFLICT
from absc.corpora.languages import other_languages
from absc.corpora.placing import locate
from absc.corpora.reading import SentimentFile
from absc.models.batches import probabilities
from absc.models.model import WEIGHTS, Extractor, Texts, View
from absc.models.pipeline import Pipeline, Recipe
from absc.prediction.progress import Progress
from absc.runs.saved_model import MODEL, load_model
from trees.encoder.checkpoint import pick_device
from trees.errors import InputError
from trees.io.storage import digest, file_sha256, folder_digest
from trees.tree import Span, Tree

log = logging.getLogger(__name__)
_CHUNK = 256
_CHUNK_CHARACTERS = 50_000
_LONG_TEXT = 5000
_SKIPPED_FOR_LANGUAGE = (
    "skipped: in another language, which --any-language or any_language=True would label"
)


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
        saved = load_model(run, device)
        if trees is not None:
            if "trees" not in saved.recipe:
                raise InputError("This run's model uses no trees, so it cannot take yours.")
            saved.recipe["trees"] = {"_target_": "trees.ConlluTrees", "path": str(trees)}
            saved.recipe["by_sentence"] = False
        if not trust_provider:
            saved.require_trust()
        self.labels, self._run = saved.labels, run
        self._languages = None if any_language else saved.languages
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

    def identity(self) -> str:
        """A digest of all that the predictions depend on, apart from the text."""
        files = [file_sha256(self._run / name) for name in (MODEL, WEIGHTS)]
        files.append(folder_digest(self._run / ENCODER_FOLDER))
        return digest([version("absc"), files, self._pipeline.fingerprints, self._languages])

    def reasons_to_skip(self, texts: Sequence[str]) -> list[str | None]:
        """For each of a file's texts, None, or else that the run does not know its language."""
        if not self._languages:
            return [None] * len(texts)
        known = ", ".join(self._languages)
        return [
            code and f"another language ({code}; the run knows {known})"
            for code in other_languages(texts, self._languages)
        ]

    def predict(
        self, text: str, aspect: str, *, start: int | None = None, ordinal: int | None = None
    ) -> Prediction:
        """If the aspect occurs twice, give its `start` character or its `ordinal` (from 0)."""
        self._require_language(text)
        (prediction,) = self.predict_examples([locate(text, aspect, start=start, ordinal=ordinal)])
        return prediction

    def extract(self, text: str) -> list[Prediction]:
        """Find the aspects of a text of any length, and classify each."""
        self._require_language(text)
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

    def predict_rows(
        self, file: SentimentFile, progress: Progress | None = None
    ) -> Iterator[tuple[Document, list[Prediction]]]:
        """`predict_documents` for a file, but text in another language is skipped and counted.

        Args:
            file: the run finds the aspects if the file names none.
            progress: keeps the finished work. What it gives back has no tree and no weights.
        """
        if file.names_aspects:
            documents = file.annotated(keep_conflict=CONFLICT in self.labels)
        elif self.finds_aspects:
            documents = file.documents()
        else:
            raise InputError(f"{file.no_aspects} This run cannot find aspects; model=span can.")
        # A whole chunk is kept or none of it, so that a continued job has the same batches.
        for chunk in _chunks(documents):
            chunk = list(self._in_known_languages(chunk, file))
            if progress and (stored := progress.recall()):
                predictions = [list(map(_restored, records)) for records in stored]
            else:
                predictions = self._predict_chunk(chunk, extract=not file.names_aspects)
                if progress:
                    progress.record([list(map(_stored, group)) for group in predictions])
            yield from zip(chunk, predictions, strict=True)
        self._pipeline.report_cuts()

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
            yield from zip(chunk, self._predict_chunk(chunk, extract), strict=True)
        self._pipeline.report_cuts()

    def _require_language(self, text: str) -> None:
        if reason := self.reasons_to_skip([text])[0]:
            raise InputError(
                f"This text is in {reason}. To label it anyway, pass any_language=True to "
                "absc.load."
            )

    def _in_known_languages(self, chunk: list[Document], file: SentimentFile) -> Iterator[Document]:
        reasons = self.reasons_to_skip([document.text for document in chunk])
        for document, reason in zip(chunk, reasons, strict=True):
            if reason and not document.skipped:
                file.tally.note(document.line, _SKIPPED_FOR_LANGUAGE)
                aspects = tuple(replace(a, dropped=a.dropped or reason) for a in document.aspects)
                document = replace(document, aspects=aspects, skipped=reason)
            yield document

    def _predict_chunk(self, chunk: list[Document], extract: bool) -> list[list[Prediction]]:
        if extract:
            return self._extract(chunk)
        groups = [_examples(document, self._pipeline.recipe.max_words) for document in chunk]
        predictions = iter(self._classify([example for group in groups for example in group]))
        return [list(islice(predictions, len(group))) for group in groups]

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


def _examples(document: Document, max_words: int) -> list[Example]:
    """A document's examples, which in a long text hold only the words that truncation could keep.

    With all the words in each, time and memory would grow with length times aspects.
    """
    if len(document.text) <= _LONG_TEXT or len(document.aspects) < 2 or document.tree:
        return document.examples()
    text, examples = document.text, []
    starts = [start for start, _ in document.word_spans()]
    reach = max_words + 2  # The words at the edges may be split differently.
    for aspect in document.aspects:
        first = bisect_left(starts, aspect.start) - reach
        last = bisect_left(starts, aspect.end) + reach
        start = starts[first] if first > 0 else 0
        end = starts[last] if last < len(starts) else len(text)
        moved = replace(aspect, start=aspect.start - start, end=aspect.end - start)
        for example in replace(document, text=text[start:end], aspects=(moved,)).examples():
            examples.append(replace(example, text=text, offsets=(aspect.start, aspect.end)))
    return examples


def _stored(prediction: Prediction) -> dict[str, Any]:
    return vars(prediction) | {"tree": None, "weights": None}


def _restored(record: dict[str, Any]) -> Prediction:
    return Prediction(**record | {"words": tuple(record["words"]), "span": tuple(record["span"])})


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
