"""Labels for new text, from a training run's folder."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from absc.corpora.example import Example
from absc.corpora.placing import locate
from absc.corpora.reading import SentimentFile
from absc.models.batches import probabilities
from absc.models.pipeline import Pipeline
from absc.runs.saved_model import load_model, load_weights
from trees.encoder.checkpoint import pick_device
from trees.errors import InputError
from trees.tree import Span, Tree

log = logging.getLogger(__name__)
_CHUNK = 256


@dataclass(frozen=True)
class Prediction:
    """`words` are those that the model saw, and `span` is the aspect's place among them."""

    aspect: str
    label: str
    probabilities: dict[str, float]
    words: tuple[str, ...]
    span: Span
    line: int
    tree: Tree | None
    weights: list[float] | None


class Predictor:
    """Made by `absc.load`."""

    def __init__(
        self, run: Path, device: str, trees: str | Path | None, trust_provider: bool
    ) -> None:
        saved = load_model(run, device)
        if trees is not None:
            if "trees" not in saved.recipe:
                raise InputError("This run's model uses no trees, so it cannot take yours.")
            saved.recipe["trees"] = {"_target_": "trees.ConlluTrees", "path": str(trees)}
        self.labels = saved.labels
        self._pipeline = Pipeline(saved.recipe, trust_provider)
        found, trained = self._pipeline.fingerprints, saved.fingerprints
        if found.get("vectors") != trained.get("vectors"):
            raise InputError(
                f"The {saved.recipe['vectors']['name']} vectors here ({found['vectors']}) are not "
                f"those that {run} was trained on ({trained['vectors']})."
            )
        if trees is None and found.get("trees") != trained.get("trees"):
            log.warning("The tree source has changed since training, so labels may differ.")
        self._network = self._pipeline.build_network(len(self.labels))
        load_weights(run, self._network)
        self._network.to(pick_device(device))

    def predict(
        self, text: str, aspect: str, *, start: int | None = None, ordinal: int | None = None
    ) -> Prediction:
        """If the aspect occurs twice, give its `start` character or its `ordinal` (from 0)."""
        (prediction,) = self._stream([locate(text, aspect, start=start, ordinal=ordinal)])
        return prediction

    def predict_file(self, path: str | Path, *, skip_invalid: bool = False) -> Iterator[Prediction]:
        """Stream the predictions for a file in any sentiment format. Its labels are ignored."""
        file = SentimentFile(path, skip_invalid)
        yield from self._stream(file)
        file.tally.warn()

    def _stream(self, examples: Iterable[Example]) -> Iterator[Prediction]:
        cutter = self._pipeline.cutter
        cutter.count = 0
        pending = map(cutter.cut, examples)
        while chunk := list(islice(pending, _CHUNK)):
            encoded = self._pipeline.encode(chunk)
            rows = probabilities(self._network, encoded.items).tolist()
            for index, (example, row) in enumerate(zip(chunk, rows, strict=True)):
                weights = encoded.items[index].get("weights")
                yield Prediction(
                    aspect=" ".join(example.aspect_words),
                    label=self.labels[row.index(max(row))],
                    probabilities=dict(zip(self.labels, row, strict=True)),
                    words=example.words,
                    span=example.aspect,
                    line=example.line,
                    tree=encoded.trees[index] if encoded.trees else None,
                    weights=None if weights is None else weights.tolist(),
                )
        cutter.warn()
