"""One encoder pass that finds a sentence's aspects and classifies each."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from absc.config.component import Share
from absc.models.batches import Item, Sample, batches_for, pad
from absc.models.finetuned import FineTuned
from absc.models.model import Encoded, Extractor, Found, Texts, View
from absc.models.passages import Passage, passages
from absc.models.sources import Sources
from absc.models.span_network import BEGIN, INSIDE, NO_TAG, OUTSIDE, SpanNetwork
from trees.encoder.alignment import Subwords
from trees.encoder.checkpoint import Checkpoint
from trees.tree import Span, Tree


@dataclass(frozen=True)
class Read(Encoded):
    """Also each sample's passage and tree."""

    passages: list[tuple[Passage, Tree | None]]


class SpanModel(FineTuned, Extractor):
    pooling: Literal["max", "mean"] = "max"
    decay: float = Field(0.7, gt=0, le=1)
    head_learning_rate: Share = 1e-3
    chosen_by = "pair_f1"

    def needs(self) -> set[str]:
        return set()

    def takes(self) -> set[str]:
        return {"trees"}

    def title(self) -> str:
        return f"span+{Path(self.encoder).name}"

    def cutter(self, max_words: int, windows: Sequence[Checkpoint]) -> None:
        """It reads every sentence, so nothing is cut."""

    def network(self, width: int, classes: int) -> nn.Module:
        return SpanNetwork(self.checkpoint.load_encoder(), classes, self.pooling, self.dropout)

    def own_rates(self, network: Any) -> dict[nn.Parameter, float]:
        return dict.fromkeys(network.output.parameters(), self.head_learning_rate)

    def prepare(self, parts: Sequence[Texts], sources: Sources, is_corpus: bool) -> list[Encoded]:
        return [self._read(part, sources) for part in parts]

    def loss(self, network: Any, inputs: Item, targets: Item) -> Tensor:
        """The two losses add. A batch may have no labelled aspect."""
        states = network.read(inputs["ids"], inputs["lengths"])
        tagging = nn.functional.cross_entropy(
            network.tag(states).transpose(1, 2), targets["tags"], ignore_index=NO_TAG
        )
        logits, gold = (
            network.classify(states, inputs["marked"], inputs["weights"]),
            targets["gold"],
        )
        return tagging + nn.functional.cross_entropy(logits, gold, reduction="sum") / max(
            len(gold), 1
        )

    def word_weights(self, network: nn.Module, view: View) -> Tensor | None:
        return self._nearness(view) if view.tree else None

    @torch.inference_mode()
    def extract(self, network: Any, encoded: Encoded) -> dict[str, list[Found]]:
        assert isinstance(encoded, Read)
        network.eval()
        found: dict[str, list[Found]] = {}
        for batch, inputs in batches_for(network, encoded.samples):
            states = network.read(inputs["ids"], inputs["lengths"])
            tags = network.tag(states).argmax(dim=2)[:, self._before :].tolist()
            own = [encoded.passages[index] for index in batch]
            spans = [
                list(_tagged(passage, row)) for (passage, _), row in zip(own, tags, strict=True)
            ]
            items = [self._inputs(*pair, chosen) for pair, chosen in zip(own, spans, strict=True)]
            marks = (pad([item[key] for item in items]) for key in ("marked", "weights"))
            logits = network.classify(states, *(mark.to(states.device) for mark in marks))
            chances = iter(logits.float().softmax(dim=1).tolist())
            for (passage, tree), chosen in zip(own, spans, strict=True):
                found.setdefault(passage.text, []).extend(
                    Found(passage.offsets_of(span), _view(passage, tree, span), next(chances))
                    for span in chosen
                )
        return {text: sorted(own, key=lambda f: f.offsets) for text, own in found.items()}

    def _read(self, part: Texts, sources: Sources) -> Read:
        # A table repeats a text for each of its aspects, and the text is read once.
        tagged: dict[str, set[Span]] = {}
        for document in part.documents:
            if not document.skipped:
                tagged.setdefault(document.text, set()).update(
                    (a.start, a.end) for a in document.aspects
                )
        asked: dict[str, list[int]] = {}
        for number, example in enumerate(part.examples):
            asked.setdefault(example.text, []).append(number)
        split = {text: passages(text, self.checkpoint) for text in {**tagged, **asked}}
        trees = iter(sources.parse([passage.words for own in split.values() for passage in own]))

        samples, pairs, views = [], [], dict[int, View]()
        for text, own in split.items():
            numbers = asked.get(text, [])
            given = _by_passage(own, {number: part.examples[number].offsets for number in numbers})
            gold = _by_passage(own, dict(enumerate(sorted(tagged.get(text, ())))))
            for passage, spans, to_tag in zip(own, given, gold, strict=True):
                tree = next(trees)
                inputs = self._inputs(passage, tree, list(spans.values()))
                tags = self._framed(_tags(passage, list(to_tag.values())))
                samples.append(Sample(inputs, tuple(spans), {"tags": tags}))
                pairs.append((passage, tree))
                views |= {number: _view(passage, tree, span) for number, span in spans.items()}
        return Read(samples, [views[number] for number in range(len(views))], pairs)

    def _inputs(self, passage: Passage, tree: Tree | None, aspects: list[Span]) -> Item:
        """`ids` [pieces], and `marked` and `weights` [aspects, pieces]."""
        frame = self._frame
        ids = [*frame.ids[: self._before], *passage.ids, *frame.ids[frame.bounds[-1] :]]
        marked = torch.zeros(len(aspects), len(passage.ids), dtype=torch.bool)
        weights = torch.ones(marked.shape)
        for row, span in enumerate(aspects):
            marked[row, slice(*span)] = True
            if tree:
                weights[row] = self._nearness(_view(passage, tree, span))[passage.owners]
        return {
            "ids": torch.tensor(ids),
            "marked": self._framed(marked),
            "weights": self._framed(weights * ~marked),
        }

    def _nearness(self, view: View) -> Tensor:
        distances = torch.tensor(view.tree.distances(view.aspect))
        return self.decay ** (distances - 1) * (distances > 0)

    def _framed(self, by_piece: Tensor) -> Tensor:
        """With zeros at the special tokens, along the last axis."""
        return nn.functional.pad(
            by_piece, (self._before, len(self._frame.ids) - self._frame.bounds[-1])
        )

    @cached_property
    def _frame(self) -> Subwords:
        return self.checkpoint.align(["a"])

    @property
    def _before(self) -> int:
        return self._frame.bounds[0]


def _by_passage(own: list[Passage], aspects: dict[int, Span]) -> list[dict[int, Span]]:
    """Each aspect's pieces, in the passage where it starts."""
    starts = [passage.pieces[0][0] for passage in own]
    placed: list[dict[int, Span]] = [{} for _ in own]
    for number, offsets in aspects.items():
        index = max(bisect_right(starts, offsets[0]) - 1, 0)
        placed[index][number] = own[index].pieces_of(offsets)
    return placed


def _tags(passage: Passage, aspects: list[Span]) -> Tensor:
    tags = torch.full((len(passage.ids),), OUTSIDE)
    for start, end in aspects:
        tags[start], tags[start + 1 : end] = BEGIN, INSIDE
    return tags


def _tagged(passage: Passage, tags: list[int]) -> Iterator[Span]:
    """The aspects' pieces. A unit follows its first piece, and a stray INSIDE begins an aspect."""
    opened = None
    for start, _ in passage.units:
        if opened is not None and tags[start] != INSIDE:
            yield opened, start
            opened = None
        if opened is None and tags[start] in (BEGIN, INSIDE):
            opened = start
    if opened is not None:
        yield opened, len(passage.ids)


def _view(passage: Passage, tree: Tree | None, pieces: Span) -> View:
    return View(passage.words, passage.words_of(pieces), None, tree)
