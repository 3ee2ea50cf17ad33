"""One encoder pass that finds a sentence's aspects and opinions, and links and labels them."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import torch
from pydantic import Field
from torch import Tensor, nn

from absc.config.base import UnitFloat
from absc.corpora.corpus import Split
from absc.corpora.rewrites import rewrite
from absc.document import Document, Example, Opinion
from absc.inference.decoding import Decoder, Frame, in_reading_order
from absc.inference.passages import Passage, Splitter, locate
from absc.models.base import Encoded, Extractor, View
from absc.models.batching import PREDICTION_BATCH, Item, Sample, group_by_length, padding_mask
from absc.models.fine_tuned import Encoder, FineTuned
from absc.models.sources import Sources
from absc.models.span_network import SpanHeads, SpanNetwork, TorchBackend
from absc.models.span_targets import IGNORED, gold_of, summed_loss, targets_of
from absc.models.start import Start, is_ready, reminders, restored
from absc.scheme import Calibration, Scheme
from trees.encoder.checkpoint import Checkpoint
from trees.text.sentences import sentence_spans
from trees.tree import Span, Tree

_TAG_WEIGHT, _LINK_WEIGHT = 0.3, 0.5  # Beside 1 for an aspect's label and for a category.
# A batch holds sentences of one length, so a mean over it would make short ones count for more.
_LOSS_DIVISOR = 40
# In an epoch, and for each of the user's sentences. More would hold the run to the old marks.
_MOST_REMINDERS, _REMINDER_SHARE = 1000, 0.25


@dataclass(frozen=True)
class EncodedPassages(Encoded):
    """An encoded split, with each sample's passage, tree and given aspects."""

    passages: list[Passage]
    trees: list[Tree | None]
    given: list[list[Span]]
    scheme: Scheme


class SpanModel(FineTuned, Extractor):
    """A fine-tuned encoder that predicts whole opinions. `configs/model/span.yaml` explains it.

    Attributes:
        schemes, labels: those of the training corpora, which `for_corpora` fills in.
    """

    pooling: Literal["max", "mean"] = "max"
    decay: float = Field(0.7, gt=0, le=1)
    head_learning_rate: UnitFloat = 1e-3
    categories: bool = True
    confidence: bool = False
    keep_heads: bool = False
    rewrites: float = Field(0.0, ge=0, le=1)
    schemes: list[Scheme] = [Scheme()]
    labels: list[str] = []

    def needs(self) -> set[str]:
        return set()

    def takes(self) -> set[str]:
        return {"trees"}

    def title(self) -> str:
        return f"span+{Path(self.encoder).name}"

    def truncator(self, max_words: int, encoders: Sequence[Checkpoint]) -> None:
        """It reads every sentence, so nothing is truncated."""

    def for_corpora(self, documents: Mapping[str, Sequence[Document]], labels: list[str]) -> Self:
        schemes = [Scheme.of(group, name, self.categories) for name, group in documents.items()]
        if self.confidence:
            calibrated = {"calibration": Calibration()}
            schemes = [s.model_copy(update=calibrated) if s.opinions else s for s in schemes]
        if start := self.start():
            schemes, labels = start.schemes_for(schemes), start.labels_for(labels)
        return self.model_copy(update={"schemes": schemes, "labels": labels})

    def start(self) -> Start | None:
        folder = restored(self.encoder)
        return Start.read(folder or Path(self.encoder)) if folder or self.keep_heads else None

    def network(self, width: int, classes: int) -> nn.Module:
        network = super().network(width, classes)
        assert isinstance(network, SpanNetwork)
        if start := self.start():
            sources = list(map(start.source_of, self.schemes))
            network.output.take(start.heads(), len(start.schemes), sources)
        return network

    def learnt_settings(self) -> dict[str, Any]:
        return self.model_dump(include={"schemes", "labels"})

    def schemes_learnt(self) -> Sequence[Scheme]:
        return self.schemes

    def monitored(self, scores: Mapping[str, float]) -> str:
        return next(name for name in ("quad_f1", "triplet_f1", "pair_f1") if name in scores)

    def network_on(self, encoder: Encoder, classes: int) -> SpanNetwork:
        width = encoder.config.hidden_size
        return SpanNetwork(
            encoder, SpanHeads(width, classes, self.schemes, self.pooling, self.dropout)
        )

    def learning_rates(self, network: nn.Module) -> dict[nn.Parameter, float]:
        if restored(self.encoder):  # A few texts must not undo what its heads have learnt.
            return {}
        return dict.fromkeys(network.get_submodule("output").parameters(), self.head_learning_rate)

    def augment(self, split: Split, generator: random.Random) -> Split:
        count = round(self.rewrites * len(split.texts))
        added = replace(Split.of(rewrite(split.documents, count, generator)), scheme=split.scheme)
        if not is_ready(self.encoder):
            return added
        # They go to the default scheme, which has opinion words even if the user's data has none.
        sentences = sum(len(sentence_spans(text)) for text in split.texts)
        wanted = min(math.ceil(_REMINDER_SHARE * sentences), _MOST_REMINDERS)
        sample = generator.sample(reminders(), wanted)
        return Split.of(
            [*added.documents, *sample] if self.scheme(split.scheme).opinions else sample
        )

    def prepare(self, splits: Sequence[Split], sources: Sources, is_corpus: bool) -> list[Encoded]:
        return [self._encode_split(split, sources) for split in splits]

    def loss(self, network: nn.Module, inputs: Item, targets: Item) -> Tensor:
        """The sum of the losses of the layers that each sample's corpus marks."""
        assert isinstance(network, SpanNetwork)
        states, schemes = network.hidden_states(inputs["ids"], inputs["lengths"]), targets["scheme"]
        tags, votes = network.output.tag(states, schemes)
        total = _TAG_WEIGHT * summed_loss(tags, targets["tags"] - 1)
        if votes.numel():
            is_subword = padding_mask(inputs["lengths"], states.shape[1])
            presence = (votes * is_subword[:, :, None]).sum(dim=1) / inputs["lengths"][:, None]
            total = total + nn.functional.binary_cross_entropy_with_logits(
                presence, targets["presence"], reduction="sum"
            )
        logits = network.output.classify_padded(states, inputs["aspect_mask"], inputs["weights"])
        total = total + summed_loss(logits, targets["gold"])
        if targets["links"].numel():
            links = targets["links"] - 1
            rows, columns = (links[:, :, 0] != IGNORED).nonzero().unbind(dim=1)
            links = links[rows, columns]
            pairs = torch.cat([rows[:, None], links[:, :4]], dim=1)
            labels, categories = network.output.link(states, pairs, schemes[rows])
            total = total + _LINK_WEIGHT * summed_loss(labels, links[:, 4])
            if categories.numel():
                total = total + summed_loss(categories, links[:, 5])
        return total / _LOSS_DIVISOR

    def word_weights(self, network: nn.Module, view: View) -> Tensor | None:
        return self._proximity(view.tree, view.aspect) if view.tree else None

    def predict(
        self,
        network: nn.Module,
        encoded: Encoded,
        examples: Sequence[Example],
        labels: Sequence[str],
    ) -> list[Opinion]:
        assert isinstance(encoded, EncodedPassages)
        opinions: dict[int, Opinion] = {}
        for index, group in self._decode(network, encoded, labels, is_given=True):
            opinions |= dict(zip(encoded.samples[index].examples, group, strict=True))
        return [
            replace(opinions[number], start=example.opinion.start, end=example.opinion.end)
            for number, example in enumerate(examples)
        ]

    def extract(
        self, network: nn.Module, encoded: Encoded, labels: Sequence[str]
    ) -> dict[str, list[Opinion]]:
        assert isinstance(encoded, EncodedPassages)
        by_passage = dict(self._decode(network, encoded, labels, is_given=False))
        opinions: dict[str, list[Opinion]] = defaultdict(list)
        for index, passage in enumerate(encoded.passages):
            opinions[passage.text] += in_reading_order(by_passage[index])
        return dict(opinions)

    @cached_property
    def frame(self) -> Frame:
        """The special tokens that its encoder expects."""
        sample = self.checkpoint.align(["a"])
        return Frame(list(sample.ids[: sample.bounds[0]]), list(sample.ids[sample.bounds[-1] :]))

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter.of(self.checkpoint)

    @torch.inference_mode()
    def _decode(
        self, network: nn.Module, encoded: EncodedPassages, labels: Sequence[str], is_given: bool
    ) -> Iterator[tuple[int, list[Opinion]]]:
        """The index and the opinions of each sample, or with `is_given` each that has aspects."""
        assert isinstance(network, SpanNetwork)
        backend = TorchBackend(network.eval(), self.schemes.index(encoded.scheme))
        decoder = Decoder(backend, self.frame, labels, encoded.scheme)
        wanted = [n for n, aspects in enumerate(encoded.given) if aspects or not is_given]
        for batch in group_by_length([encoded.samples[n].inputs for n in wanted], PREDICTION_BATCH):
            indices = [wanted[number] for number in batch]
            groups = self._decode_batch(decoder, encoded, indices, is_given)
            yield from zip(indices, groups, strict=True)

    def _decode_batch(
        self, decoder: Decoder, encoded: EncodedPassages, indices: list[int], is_given: bool
    ) -> list[list[Opinion]]:
        parts, trees = [encoded.passages[n] for n in indices], [encoded.trees[n] for n in indices]
        groups = decoder.decode(
            parts,
            [encoded.given[n] for n in indices] if is_given else None,
            lambda row, aspect: self._context(parts[row], trees[row], aspect).numpy(),
        )
        return [[self._with_tree(o, t) for o in g] for g, t in zip(groups, trees, strict=True)]

    def _with_tree(self, opinion: Opinion, tree: Tree | None) -> Opinion:
        if tree is None or opinion.span is None:
            return opinion
        return replace(opinion, tree=tree, weights=self._proximity(tree, opinion.span).tolist())

    def _encode_split(self, split: Split, sources: Sources) -> EncodedPassages:
        # A table repeats a text for each of its aspects, and the text is read once.
        documents: dict[str, list[Document]] = defaultdict(list)
        for document in split.documents:
            documents[document.text].append(document)
        examples: dict[str, list[int]] = defaultdict(list)
        for number, example in enumerate(split.examples):
            examples[example.text].append(number)

        texts = {text: self.splitter.passages(text) for text in documents | examples}
        parts = [passage for group in texts.values() for passage in group]
        trees = list(sources.parse([[passage.words] for passage in parts]))
        scheme, given, targets = self.scheme(split.scheme), [], list[Item]()
        for text, group in texts.items():
            aspects = [dict[int, Span]() for _ in group]
            for number in examples[text]:
                index, subwords = locate(group, split.examples[number].opinion.offsets)
                aspects[index][number] = subwords
            given += aspects
            targets += self._targets(group, documents[text], scheme)

        samples, views = [], dict[int, View]()
        for passage, tree, spans, learnt in zip(parts, trees, given, targets, strict=True):
            inputs = self._inputs(passage, tree, list(spans.values()))
            samples.append(Sample(inputs, tuple(spans), learnt))
            for number, span in spans.items():
                views[number] = View(passage.words, passage.words_of(span), None, tree)
        in_order = [views[number] for number in range(len(views))]
        subwords_given = [list(spans.values()) for spans in given]
        return EncodedPassages(samples, in_order, parts, trees, subwords_given, scheme)

    def _targets(
        self, parts: list[Passage], documents: list[Document], scheme: Scheme
    ) -> Iterator[Item]:
        number = {"scheme": torch.tensor(self.schemes.index(scheme))}
        for passage, gold in zip(parts, gold_of(parts, documents), strict=True):
            yield targets_of(passage, gold, scheme, self.frame, self.labels) | number

    def _inputs(self, passage: Passage, tree: Tree | None, aspects: list[Span]) -> Item:
        """`ids` [subwords], and `aspect_mask` and `weights` [aspects, subwords]."""
        ids = torch.tensor(self.frame.around(passage))
        aspect_mask = torch.zeros(len(aspects), len(ids), dtype=torch.bool)
        weights, whole = torch.zeros(aspect_mask.shape), self.frame.place((0, len(passage.ids)))
        for row, span in enumerate(aspects):
            aspect_mask[row, slice(*self.frame.place(span))] = True
            weights[row, slice(*whole)] = self._context(passage, tree, span)
        return {"ids": ids, "aspect_mask": aspect_mask, "weights": weights * ~aspect_mask}

    def _context(self, passage: Passage, tree: Tree | None, aspect: Span) -> Tensor:
        """What each of the passage's subwords counts for in the context of that aspect."""
        if tree is None:
            return torch.ones(len(passage.ids))
        return self._proximity(tree, passage.words_of(aspect))[passage.word_ids]

    def _proximity(self, tree: Tree, aspect: Span) -> Tensor:
        distances = torch.tensor(tree.distances(aspect))
        return self.decay ** (distances - 1) * (distances > 0)
