"""The tree source `trees=opinions`, which asks a trained model for each aspect's opinion words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from absc.document import Document, Opinion, words_touched
from absc.inference.exported import is_exported, read_hashes
from absc.inference.loading import locate_run
from absc.inference.onnx_runtime import OnnxRuntime
from absc.inference.predictor import Predictor
from absc.models.sources import opinion_tree
from absc.runs.saved_model import load_model
from absc.runs.torch_runtime import TorchRuntime
from trees.errors import InputError
from trees.io.storage import Cache, digest, file_sha256
from trees.tree import Sentences, Span, Tree

FORMAT = 1  # Of the cache of opinion words.
_WEIGHTS = ("*.onnx", "*.pt", "encoder/*.safetensors")
_Pair = tuple[tuple[str, ...], Span]


class OpinionTrees:
    """Trees in which the opinion words that a model links to an aspect hang from that aspect.

    Args:
        run: A run or an export of `model=span` that learnt opinion words, as for `absc.load`. By
            default, the ready model.
        device: Where a run predicts. An export always uses the CPU.
        cache: A folder in which each aspect's opinion words are kept.
    """

    machine_settings = ("device",)

    def __init__(
        self, run: str | Path | None = None, device: str = "auto", cache: str | Path | None = None
    ) -> None:
        self._folder = folder = locate_run(run if run is None else str(run))
        runtime = OnnxRuntime(folder) if is_exported(folder) else TorchRuntime(folder, device)
        self._model = Predictor(runtime, any_language=True)
        if "opinions" not in self._model.layers:
            raise InputError(
                f"{folder} finds no opinion words. Set trees.run to a run of model=span on a "
                "corpus that marks them, such as data=aste_14res."
            )
        files = sorted(file for pattern in _WEIGHTS for file in folder.glob(pattern))
        self.fingerprint = digest(list(map(file_sha256, files)))
        self._cache = None if cache is None else Cache(Path(cache).expanduser() / "opinions")

    def count_learnt(self, texts: Iterable[str]) -> int:
        """How many of these texts the model was trained on."""
        folder = self._folder
        hashes = read_hashes(folder) if is_exported(folder) else load_model(folder).sentence_hashes
        return hashes["train"].count(texts)

    def parse_around(self, sentences: Sentences, aspects: Sequence[Span]) -> list[Tree]:
        """Build each aspect's opinion tree. The model reads a sentence once for all its aspects.

        Args:
            sentences: Each sentence as a list of words.
            aspects: For each sentence, the words of its aspect.

        Returns:
            One tree for each pair.
        """
        pairs = list(zip(map(tuple, sentences), aspects, strict=True))
        stored = {pair: self._cache.get(self._entry(pair)) for pair in pairs} if self._cache else {}
        linked = {pair: words for pair, words in stored.items() if words is not None}
        missing = [pair for pair in dict.fromkeys(pairs) if pair not in linked]
        for pair, words in self._predict(missing):
            linked[pair] = words
            if self._cache:
                self._cache.put(self._entry(pair), words)
        return [opinion_tree(len(w), span, set(linked[w, span].tolist())) for w, span in pairs]

    def _predict(self, pairs: list[_Pair]) -> Iterator[tuple[_Pair, np.ndarray]]:
        """Each pair, with the places of its opinion words."""
        aspects: dict[tuple[str, ...], list[Span]] = defaultdict(list)
        for words, aspect in pairs:
            aspects[words].append(aspect)
        predicted = self._model.predict_documents(map(_document, aspects, aspects.values()))
        for words, (_, opinions) in zip(aspects, predicted, strict=True):
            offsets = _offsets(words)
            for aspect, opinion in zip(aspects[words], opinions, strict=True):
                spans = (words_touched(offsets, span) for span in opinion.opinion_spans)
                yield (words, aspect), np.array([w for span in spans for w in range(*span)], int)

    def _entry(self, pair: _Pair) -> str:
        key = digest(pair)
        return f"v{FORMAT}/{self.fingerprint}/{key[:2]}/{key}.npz"


def _offsets(words: Sequence[str]) -> list[Span]:
    """Those of each word, in the text that joins the words with spaces."""
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    return [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]


def _document(words: Sequence[str], aspects: Sequence[Span]) -> Document:
    offsets = _offsets(words)
    opinions = (Opinion(offsets[start][0], offsets[end - 1][1]) for start, end in aspects)
    return Document(" ".join(words), tuple(opinions), tokenised=True)
