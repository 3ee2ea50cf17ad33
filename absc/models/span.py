"""One encoder pass that finds a sentence's aspects and classifies each."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from absc.config.base import UnitFloat
from absc.data.corpus import Split
from absc.document import Opinion
from absc.models.base import Encoded, Extractor, View
from absc.models.batching import Item, Sample, batches_for, pad
from absc.models.fine_tuned import EncoderNetwork, FineTuned
from absc.models.passages import Passage, passages
from absc.models.sources import Sources
from trees.encoder.alignment import Subwords
from trees.encoder.checkpoint import Checkpoint
from trees.tree import Span, Tree

NO_TAG, OUTSIDE, BEGIN, INSIDE = range(4)  # Special tokens and padding have no tag.


@dataclass(frozen=True)
class EncodedPassages(Encoded):
    """An encoded split, with each sample's passage and tree."""

    passages: list[tuple[Passage, Tree | None]]


class SpanModel(FineTuned, Extractor):
    """A fine-tuned encoder with a tagger of aspects and a classifier of each."""

    pooling: Literal["max", "mean"] = "max"
    decay: float = Field(0.7, gt=0, le=1)
    head_learning_rate: UnitFloat = 1e-3
    monitor = "pair_f1"

    def needs(self) -> set[str]:
        return set()

    def takes(self) -> set[str]:
        return {"trees"}

    def title(self) -> str:
        return f"span+{Path(self.encoder).name}"

    def truncator(self, max_words: int, encoders: Sequence[Checkpoint]) -> None:
        """It reads every sentence, so nothing is truncated."""

    def network_on(self, encoder: Any, classes: int) -> nn.Module:
        return SpanNetwork(encoder, classes, self.pooling, self.dropout)

    def learning_rates(self, network: Any) -> dict[nn.Parameter, float]:
        return dict.fromkeys(network.output.parameters(), self.head_learning_rate)

    def prepare(self, splits: Sequence[Split], sources: Sources, is_corpus: bool) -> list[Encoded]:
        return [self._encode_split(split, sources) for split in splits]

    def loss(self, network: Any, inputs: Item, targets: Item) -> Tensor:
        """The tagger's loss plus the classifier's. A batch may have no labelled aspect."""
        states = network.hidden_states(inputs["ids"], inputs["lengths"])
        tags, gold = network.tag(states).transpose(1, 2), targets["gold"]
        tagging = nn.functional.cross_entropy(tags, targets["tags"], ignore_index=NO_TAG)
        logits = network.classify(states, inputs["aspect_mask"], inputs["weights"])
        labelling = nn.functional.cross_entropy(logits, gold, reduction="sum")
        return tagging + labelling / max(len(gold), 1)

    def word_weights(self, network: nn.Module, view: View) -> Tensor | None:
        return self._proximity(view) if view.tree else None

    @torch.inference_mode()
    def extract(
        self, network: Any, encoded: Encoded, labels: Sequence[str]
    ) -> dict[str, list[Opinion]]:
        assert isinstance(encoded, EncodedPassages)
        network.eval()
        opinions = defaultdict(list)
        for batch, inputs in batches_for(network, encoded.samples):
            states = network.hidden_states(inputs["ids"], inputs["lengths"])
            tags = network.tag(states).argmax(dim=2)[:, self._before :].tolist()
            rows = [
                (passage, tree, list(_decode_tags(passage, row)))
                for (passage, tree), row in zip(
                    (encoded.passages[n] for n in batch), tags, strict=True
                )
            ]
            items = [self._inputs(*row) for row in rows]
            masks = (pad([item[key] for item in items]) for key in ("aspect_mask", "weights"))
            logits = network.classify(states, *(mask.to(states.device) for mask in masks))
            distributions = iter(logits.float().softmax(dim=1).tolist())
            for passage, tree, spans in rows:
                for span in spans:
                    view, offsets = _view(passage, tree, span), passage.offsets_of(span)
                    probabilities = dict(zip(labels, next(distributions), strict=True))
                    opinion = self.opinion(network, view, offsets, probabilities)
                    written = passage.text[slice(*offsets)]
                    opinions[passage.text].append(replace(opinion, aspect=written))
        return {text: sorted(group, key=lambda o: o.offsets) for text, group in opinions.items()}

    def _encode_split(self, split: Split, sources: Sources) -> EncodedPassages:
        # A table repeats a text for each of its aspects, and the text is read once.
        to_tag: dict[str, set[Span]] = defaultdict(set)
        for document in split.documents:
            to_tag[document.text].update(opinion.offsets for opinion in document.aspects)
        to_classify: dict[str, dict[int, Span]] = defaultdict(dict)
        for number, example in enumerate(split.examples):
            to_classify[example.text][number] = example.opinion.offsets

        texts = {text: passages(text, self.checkpoint) for text in to_tag | to_classify}
        trees = iter(sources.parse([[part.words] for parts in texts.values() for part in parts]))
        samples, pairs, views = [], [], dict[int, View]()
        for text, parts in texts.items():
            given = _by_passage(parts, to_classify[text])
            gold = _by_passage(parts, dict(enumerate(sorted(to_tag[text]))))
            for passage, spans, tagged in zip(parts, given, gold, strict=True):
                tree = next(trees)
                inputs = self._inputs(passage, tree, list(spans.values()))
                tags = self._pad_special(_tags(passage, list(tagged.values())))
                samples.append(Sample(inputs, tuple(spans), {"tags": tags}))
                pairs.append((passage, tree))
                views |= {number: _view(passage, tree, span) for number, span in spans.items()}
        return EncodedPassages(samples, [views[number] for number in range(len(views))], pairs)

    def _inputs(self, passage: Passage, tree: Tree | None, aspects: list[Span]) -> Item:
        """`ids` [subwords], and `aspect_mask` and `weights` [aspects, subwords]."""
        frame = self._template
        ids = [*frame.ids[: self._before], *passage.ids, *frame.ids[frame.bounds[-1] :]]
        aspect_mask = torch.zeros(len(aspects), len(passage.ids), dtype=torch.bool)
        weights = torch.ones(aspect_mask.shape)
        for row, span in enumerate(aspects):
            aspect_mask[row, slice(*span)] = True
            if tree:
                weights[row] = self._proximity(_view(passage, tree, span))[passage.word_ids]
        return {
            "ids": torch.tensor(ids),
            "aspect_mask": self._pad_special(aspect_mask),
            "weights": self._pad_special(weights * ~aspect_mask),
        }

    def _proximity(self, view: View) -> Tensor:
        distances = torch.tensor(view.tree.distances(view.aspect))
        return self.decay ** (distances - 1) * (distances > 0)

    def _pad_special(self, by_subword: Tensor) -> Tensor:
        """With zeros at the special tokens, along the last axis."""
        return nn.functional.pad(
            by_subword, (self._before, len(self._template.ids) - self._template.bounds[-1])
        )

    @cached_property
    def _template(self) -> Subwords:
        return self.checkpoint.align(["a"])

    @property
    def _before(self) -> int:
        return self._template.bounds[0]


def _by_passage(parts: list[Passage], aspects: dict[int, Span]) -> list[dict[int, Span]]:
    """Each aspect's subwords, in the passage where it starts."""
    starts = [passage.subwords[0][0] for passage in parts]
    by_passage: list[dict[int, Span]] = [{} for _ in parts]
    for number, offsets in aspects.items():
        index = max(bisect_right(starts, offsets[0]) - 1, 0)
        by_passage[index][number] = parts[index].subwords_of(offsets)
    return by_passage


def _tags(passage: Passage, aspects: list[Span]) -> Tensor:
    tags = torch.full((len(passage.ids),), OUTSIDE)
    for start, end in aspects:
        tags[start], tags[start + 1 : end] = BEGIN, INSIDE
    return tags


def _decode_tags(passage: Passage, tags: list[int]) -> Iterator[Span]:
    """The aspects' subwords. A unit takes its first tag, and a stray INSIDE begins an aspect."""
    opened = None
    for start, _ in passage.units:
        if opened is not None and tags[start] != INSIDE:
            yield opened, start
            opened = None
        if opened is None and tags[start] in (BEGIN, INSIDE):
            opened = start
    if opened is not None:
        yield opened, len(passage.ids)


def _view(passage: Passage, tree: Tree | None, subwords: Span) -> View:
    return View(passage.words, passage.words_of(subwords), None, tree)


class SpanNetwork(EncoderNetwork):
    """An encoder, a linear tagger of subwords, and a linear classifier of aspects."""

    def __init__(self, encoder: Any, classes: int, pooling: str, dropout: float) -> None:
        super().__init__(encoder, dropout)
        # A third of the weights, and few of its rows are ever seen in training.
        encoder.get_input_embeddings().requires_grad_(False)
        self.pooling, width = pooling, encoder.config.hidden_size
        self.output = nn.ModuleDict(
            {"tags": nn.Linear(width, 3), "classes": nn.Linear(2 * width, classes)}
        )

    def forward(self, ids: Tensor, aspect_mask: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        """Logits [all aspects of the batch, classes], for `ids` [batch, subwords]."""
        return self.classify(self.hidden_states(ids, lengths), aspect_mask, weights)

    def tag(self, states: Tensor) -> Tensor:
        """[batch, subwords, width] -> logits [batch, subwords, tags]. NO_TAG never wins."""
        return nn.functional.pad(self.output["tags"](self.dropout(states)), (1, 0), value=-math.inf)

    def classify(self, states: Tensor, aspect_mask: Tensor, weights: Tensor) -> Tensor:
        """Logits [all aspects of the batch, classes], from each one's own subwords and the others.

        states: [batch, subwords, width]
        aspect_mask: [batch, aspects, subwords], true on an aspect, and false for padding
        weights: [batch, aspects, subwords], what each other subword counts for in its context
        """
        is_aspect = aspect_mask.any(dim=2)
        if self.pooling == "max":
            rows = states[is_aspect.nonzero()[:, 0]]
            aspect = rows.masked_fill(~aspect_mask[is_aspect][:, :, None], -math.inf).amax(dim=1)
        else:
            aspect = _mean(states, aspect_mask)[is_aspect]
        context = _mean(states, weights)[is_aspect]
        return self.output["classes"](self.dropout(torch.cat([aspect, context], dim=1)))


def _mean(states: Tensor, weights: Tensor) -> Tensor:
    """[batch, aspects, width]. It is zero where no subword has any weight."""
    return (weights / weights.sum(dim=2, keepdim=True).clamp(min=1e-6)).to(states.dtype) @ states
