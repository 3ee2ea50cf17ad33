"""An exported model, run by ONNX Runtime with no torch."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers

from absc.document import Document, Opinion
from absc.inference import exported
from absc.inference.decoding import Decoder, Frame, in_reading_order
from absc.inference.evidence import SpanExplainer
from absc.inference.exported import ExportedModel, read_export
from absc.inference.passages import Passage, Splitter, locate
from absc.inference.runtime import Groups, Runtime
from trees.errors import InputError
from trees.text.words import split_words
from trees.tree import Span

_MOST_THREADS = 8  # The Python around the encoder runs on one core, and cannot feed many more.
_GROUP = 16  # The passages that a thread takes at a time.
_Given = tuple[Passage, dict[Span, Span]]  # The offsets of its aspects, and their subwords.


class OnnxBackend:
    """The decoder's `Backend` for an exported folder. The rows of a batch must be equally long."""

    def __init__(self, graphs: Mapping[str, bytes]) -> None:
        # The switch in `absc/__init__.py` is too late if the user's program imported it first.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # A sentence is too little work to share, so each thread takes whole sentences.
        options.intra_op_num_threads = 1
        self._sessions = {
            name: onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            for name, graph in graphs.items()
        }
        # Passages are encoded ahead of their heads, and a text's aspects share one encoding.
        self.encode = lru_cache(2 * _GROUP * _MOST_THREADS)(
            lambda ids: self._run(exported.ENCODER, ids=np.array([ids]))[0]
        )

    def tag(
        self, ids: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        assert lengths.min() == ids.shape[1], "The exported encoder cannot ignore padding."
        # Each row is quantised alone.
        states = np.concatenate([self.encode(tuple(row)) for row in ids.tolist()])
        tags, *votes = self._run(exported.TAGGER, states=states)  # Version 1 has no votes.
        return states, tags, votes[0] if votes else states[:, :, :0]

    def classify(
        self, states: np.ndarray, rows: np.ndarray, aspect_mask: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        inputs = {"rows": rows, "aspect_mask": aspect_mask, "weights": weights}
        return self._run(exported.CLASSIFIER, states=states, **inputs)[0]

    def link(self, states: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, *categories = self._run(exported.LINKER, states=states, pairs=pairs)
        return labels, categories[0] if categories else labels[:, :0]

    def _run(self, graph: str, **inputs: np.ndarray) -> list[np.ndarray]:
        return self._sessions[graph].run(None, inputs)


class OnnxRuntime(Runtime):
    """Predicts each passage alone, so that its result depends on no other text, bit for bit."""

    finds_aspects = True
    _parts: dict[str, bytes] | None = None  # The files that a pickle brought.

    def __init__(self, folder: Path) -> None:
        self._folder, self._model = folder.resolve(), read_export(folder)
        self._open(self._model.parts(folder))

    def __getstate__(self) -> tuple[ExportedModel, dict[str, bytes] | None]:
        """Another machine may lack the folder, so its files go along. It has the ready model."""
        if self._folder == exported.READY:
            return self._model, None
        return self._model, self._parts or self._model.parts(self._folder)

    def __setstate__(self, state: tuple[ExportedModel, dict[str, bytes] | None]) -> None:
        self._model, self._parts = state
        if not self._parts and self._model != read_export(exported.READY):
            raise InputError(
                "The absc that pickled this has another ready model. Install the same."
            )
        self._folder = Path() if self._parts else exported.READY
        self._open(self._parts or self._model.parts(exported.READY))

    def _open(self, parts: Mapping[str, bytes]) -> None:
        model, graphs = self._model, dict(parts)
        self.labels, self.languages, self.schemes = model.labels, model.languages, [model.scheme]
        tokenizer = graphs.pop(exported.TOKENIZER).decode()
        self.splitter = Splitter.of_tokenizer(tokenizer, model.room, model.unknown)
        self._backend, frame = OnnxBackend(graphs), Frame(model.before, model.after)
        self.decoder = Decoder(self._backend, frame, model.labels, model.scheme)

    def classify(self, documents: Sequence[Document], scheme: str | None) -> Groups:
        wanted = [document.given for document in documents]
        # A table repeats a text for each of its aspects, and the text is read once.
        texts: dict[str, set[Span]] = {}
        for document, aspects in zip(documents, wanted, strict=True):
            for aspect in aspects:
                texts.setdefault(document.text, set()).add(aspect.offsets)
        jobs = [job for text, aspects in texts.items() for job in self._by_passage(text, aspects)]
        labelled = dict(chain(*_map_in_threads(self._label, jobs)))
        return [
            [
                replace(
                    labelled[document.text, aspect.offsets],
                    start=aspect.start,
                    end=aspect.end,
                    line=aspect.line,
                    aspect=_words(document, aspect),
                )
                for aspect in aspects
            ]
            for document, aspects in zip(documents, wanted, strict=True)
        ]

    def extract(self, texts: Sequence[str], scheme: str | None) -> Groups:
        parts = {text: self.splitter.passages(text) for text in dict.fromkeys(texts)}
        every = list(chain(*parts.values()))
        groups = (every[first : first + _GROUP] for first in range(0, len(every), _GROUP))
        pending = chain(*_map_in_threads(self._find, groups))
        found = {text: [*chain(*islice(pending, len(group)))] for text, group in parts.items()}
        return [found[text] for text in texts]

    def explain(
        self, documents: Sequence[Document], groups: Groups, scheme: str | None, is_given: bool
    ) -> Groups:
        explainer = SpanExplainer(self.decoder, self.splitter, self._model.mask, is_given)
        return explainer.explain(documents, groups, _map_in_threads)

    def identity(self) -> object:
        return [onnxruntime.__version__, tokenizers.__version__, self._model.model_dump()]

    def _find(self, passages: list[Passage]) -> Groups:
        # The encoder sweeps the processor's caches, so the heads are quicker once it is done.
        for passage in passages:
            self._backend.encode(tuple(self.decoder.frame.around(passage)))
        return [in_reading_order(self.decoder.decode([passage])[0]) for passage in passages]

    def _by_passage(self, text: str, aspects: Iterable[Span]) -> Iterator[_Given]:
        """Each passage that has any of the aspects."""
        parts, located = self.splitter.passages(text), dict[int, dict[Span, Span]]()
        for offsets in aspects:
            index, subwords = locate(parts, offsets)
            located.setdefault(index, {})[offsets] = subwords
        return ((parts[index], subwords) for index, subwords in located.items())

    def _label(self, job: _Given) -> list[tuple[tuple[str, Span], Opinion]]:
        passage, aspects = job
        # The heads round differently for several aspects than for one, and a table may give a
        # text's aspects in rows far apart. So each aspect is decoded alone.
        return [
            ((passage.text, offsets), self.decoder.decode([passage], [[subwords]])[0][0])
            for offsets, subwords in aspects.items()
        ]


def _words(document: Document, aspect: Opinion) -> str:
    """A given aspect's words, as every model writes them."""
    written = document.text[aspect.start : aspect.end]
    return " ".join(written.split() if document.tokenised else split_words(written))


def _threads() -> int:
    """As many as OMP_NUM_THREADS says, as in torch, or one for each core that may be used."""
    if (setting := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(setting)
    from joblib import cpu_count  # It heeds affinity and a container's quota.

    return min(cpu_count(), _MOST_THREADS)


def _map_in_threads(function: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[Any]:
    """`map` on several cores."""
    jobs = list(jobs)
    threads = _threads() if len(jobs) > 1 else 1
    if threads <= 1:
        yield from map(function, jobs)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(function, jobs)
    finally:
        pool.shutdown(cancel_futures=True)
