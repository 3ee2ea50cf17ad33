"""A training run, run by torch."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch

from absc.config.encoders import ENCODER_FOLDER
from absc.config.trees import require_unseen
from absc.corpora.corpus import Split
from absc.document import Document, Example, Opinion
from absc.inference.decoding import Decoder
from absc.inference.evidence import SpanExplainer, explain_each
from absc.inference.passages import mask_id
from absc.inference.runtime import Groups, Runtime
from absc.models.base import WEIGHTS, Extractor, View
from absc.models.batching import Item, Sample, classify
from absc.models.bert import Bert
from absc.models.span import SpanModel
from absc.models.span_network import SpanNetwork, TorchBackend
from absc.runs.result import MODEL, package_versions
from absc.runs.saved_model import load_model
from trees.encoder.checkpoint import pick_device
from trees.errors import InputError
from trees.io.storage import file_sha256, folder_digest

log = logging.getLogger(__name__)

_LONG_TEXT = 5000


class TorchRuntime(Runtime):
    """A run's pipeline and network. `absc.load` explains the arguments."""

    def __init__(
        self, run: Path, device: str, trees: str | Path | None = None, trust_provider: bool = False
    ) -> None:
        saved = load_model(run, device)
        if trees is not None:
            if "trees" not in saved.recipe:
                raise InputError("This run's model uses no trees, so it cannot take yours.")
            saved.recipe["trees"] = {"_target_": "trees.ConlluTrees", "path": str(trees)}
            saved.recipe["by_sentence"] = False
        self.labels, self.languages, self._run = saved.labels, saved.languages, run
        self.pipeline = saved.pipeline(trust_provider)
        here, trained = self.pipeline.fingerprints, saved.fingerprints
        if here.get("vectors") != trained.get("vectors"):
            raise InputError(
                f"The {saved.recipe['vectors']['name']} vectors here ({here.get('vectors')}) are "
                f"not those that {run} was trained on ({trained.get('vectors')})."
            )
        if trees is None and here.get("trees") != trained.get("trees"):
            log.warning("The tree source has changed since training, so labels may differ.")
        if here.get("model") != trained.get("model"):
            log.warning("The model's code has changed since training, so labels may differ.")
        self._model = model = self.pipeline.model
        self.schemes, self.finds_aspects = model.schemes_learnt(), isinstance(model, Extractor)
        self.network = model.load(self.pipeline.width, len(self.labels), run)
        self.network.to(pick_device(device)).eval()

    def classify(self, documents: Sequence[Document], scheme: str | None) -> Groups:
        groups = [_examples(document, self.pipeline.config.max_words) for document in documents]
        if not (examples := list(chain(*groups))):
            return [[] for _ in documents]
        (encoded,) = self.pipeline.encode(self.pipeline.truncate(Split(examples, scheme=scheme)))
        opinions = self._model.predict(self.network, encoded, examples, self.labels)
        pending = (
            replace(opinion, aspect=" ".join(example.aspect_words), line=example.opinion.line)
            for example, opinion in zip(examples, opinions, strict=True)
        )
        return [list(islice(pending, len(group))) for group in groups]

    def extract(self, texts: Sequence[str], scheme: str | None) -> Groups:
        assert isinstance(self._model, Extractor)
        split = Split(documents=list(map(Document, texts)), scheme=scheme)
        (encoded,) = self.pipeline.encode(split)
        opinions = self._model.extract(self.network, encoded, self.labels)
        return [opinions.get(text, []) for text in texts]

    @torch.inference_mode()
    def explain(
        self, documents: Sequence[Document], groups: Groups, scheme: str | None, is_given: bool
    ) -> Groups:
        model = self._model
        if not isinstance(model, SpanModel):
            return explain_each(documents, groups, self.labels, self._masked_probabilities)
        assert isinstance(self.network, SpanNetwork)
        followed = model.scheme(scheme)
        backend = TorchBackend(self.network, model.schemes.index(followed))
        decoder = Decoder(backend, model.frame, self.labels, followed)
        explainer = SpanExplainer(decoder, model.splitter, mask_id(model.checkpoint), is_given)
        return explainer.explain(documents, groups)

    def identity(self) -> object:
        files = [file_sha256(self._run / name) for name in (MODEL, WEIGHTS)]
        encoder = folder_digest(self._run / ENCODER_FOLDER)
        return [package_versions(), files, encoder, self.pipeline.fingerprints]

    def keep_whole(self, texts: Iterable[str]) -> None:
        self.pipeline.keep_whole(texts)

    def require_unseen(self, texts: Iterable[str]) -> None:
        require_unseen(self.pipeline.sources.provider, texts)

    def report_truncation(self) -> None:
        self.pipeline.report_truncation()

    def _masked_probabilities(self, opinion: Opinion, masked: Sequence[int]) -> np.ndarray:
        """[1 + masked, labels]: with no word masked, and then with each of those in turn."""
        items = self._masked_inputs(opinion, masked)
        samples = [Sample(item, (number,)) for number, item in enumerate(items)]
        return classify(self.network, samples).numpy()

    def _masked_inputs(self, opinion: Opinion, masked: Sequence[int]) -> list[Item]:
        assert opinion.span
        model, words, aspect = self._model, opinion.words, opinion.span
        if isinstance(model, Bert):
            item = model.encode(View(words, aspect, None, None))
            bounds = model.checkpoint.aligner.align(words).bounds
            ids = item["ids"].repeat(1 + len(masked), 1)
            for row, word in enumerate(masked, start=1):
                ids[row, bounds[word] : bounds[word + 1]] = mask_id(model.checkpoint)
            return [item | {"ids": row} for row in ids]
        # Word vectors have no mask, and read a blank as an unknown word. The tree stays as it is.
        texts = [words, *((*words[:word], "", *words[word + 1 :]) for word in masked)]
        vectors = self.pipeline.sources.embed([Example(text, aspect) for text in texts], False)
        views = zip(texts, vectors, strict=True)
        return [
            model.encode(View(text, aspect, embedded, opinion.tree)) for text, embedded in views
        ]


def _examples(document: Document, max_words: int) -> list[Example]:
    """A document's examples, which in a long text hold only the words that truncation could keep.

    With all the words in each, time and memory would grow with length times aspects.
    """
    is_marked = document.tree or any(opinion.opinion_spans for opinion in document.opinions)
    if len(document.text) <= _LONG_TEXT or len(document.opinions) < 2 or is_marked:
        return document.examples()
    text, examples = document.text, []
    starts = [start for start, _ in document.word_spans()]
    reach = max_words + 2  # The words at the edges may be split differently.
    for opinion in document.aspects:
        start, end = opinion.offsets
        first, last = bisect_left(starts, start) - reach, bisect_left(starts, end) + reach
        left = starts[first] if first > 0 else 0
        right = starts[last] if last < len(starts) else len(text)
        moved = replace(opinion, start=start - left, end=end - left)
        for example in replace(document, text=text[left:right], opinions=(moved,)).examples():
            examples.append(replace(example, text=text, opinion=opinion))
    return examples
