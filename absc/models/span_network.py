"""The network of `model=span`: one encoder, with taggers, a classifier and a scorer of links."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from absc.models.fine_tuned import Encoder, EncoderNetwork
from absc.scheme import Scheme

_TAGS = 3
_SPAN_WIDTH, _GAP_WIDTH, _LINK_WIDTH = 192, 32, 384
_GAP_EDGES = (1, 2, 3, 4, 6, 9, 13, 20, 32)  # In subwords.
# The layers that have the same number of rows for each scheme, one scheme after another.
_BY_SCHEME = re.compile(r"(tags|opinion_tags|presence|links\.labels|links\.categories)\.")


class SpanNetwork(EncoderNetwork):
    """An encoder with its `SpanHeads`."""

    output: "SpanHeads"

    def __init__(self, encoder: Encoder, heads: "SpanHeads") -> None:
        super().__init__(encoder)
        self.output = heads
        # A third of the weights, and few of its rows are ever seen in training.
        encoder.get_input_embeddings().requires_grad_(False)

    def forward(self, ids: Tensor, aspect_mask: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        """Logits [all aspects of the batch, classes], for `ids` [batch, subwords]."""
        return self.output.classify_padded(self.hidden_states(ids, lengths), aspect_mask, weights)


class SpanHeads(nn.ModuleDict):
    """Each scheme has its own taggers and its own last layer for links, as corpora disagree on
    what to mark. They agree on what a label means, so all share the classifier of aspects.

    Where a method takes `schemes`, that is the number of each row's scheme, or one for all rows.
    """

    def __init__(
        self, width: int, classes: int, schemes: Sequence[Scheme], pooling: str, dropout: float
    ) -> None:
        super().__init__()
        self.width, self.labels, self.schemes, self.pooling = width, classes, schemes, pooling
        self["dropout"] = nn.Dropout(dropout)
        self["tags"] = nn.Linear(width, len(schemes) * _TAGS)
        self["classes"] = nn.Linear(2 * width, classes)
        if any(scheme.opinions for scheme in schemes):
            self["opinion_tags"] = nn.Linear(width, len(schemes) * _TAGS)
        if any(scheme.layers for scheme in schemes):
            self["links"] = LinkScorer(width, classes, schemes, dropout)
        if any(scheme.calibration for scheme in schemes):
            self["presence"] = nn.Linear(width, len(schemes) * classes)

    def of_scheme(self, scheme: Scheme) -> "SpanHeads":
        """A copy of one scheme's heads, for prediction."""
        heads = SpanHeads(self.width, self.labels, [scheme], self.pooling, 0)
        heads.take(self.state_dict(), len(self.schemes), [self.schemes.index(scheme)])
        return heads.eval().requires_grad_(False)

    def take(self, weights: Mapping[str, Tensor], count: int, sources: Sequence[int]) -> None:
        """Copy the `weights` of heads with `count` schemes. A layer that they lack stays as it is.

        Args:
            sources: for each scheme here, the number of the one there whose rows it gets.
        """
        for name, own in self.state_dict().items():
            if name in weights and _BY_SCHEME.match(name):
                theirs = weights[name].chunk(count)
                for part, source in zip(own.chunk(len(sources)), sources, strict=True):
                    rows = min(len(part), len(theirs[source]))  # Their categories may differ.
                    part[:rows] = theirs[source][:rows]
            elif name in weights:
                own.copy_(weights[name])

    def tag(self, states: Tensor, schemes: Tensor | int = 0) -> tuple[Tensor, Tensor]:
        """Read each of `states` [batch, subwords, width].

        Returns:
            The logits [batch, subwords, 2, tags] of aspects and of opinions, which are all zero
            if no scheme has opinions. And the votes [batch, subwords, classes], whose mean is the
            log odds that the passage has an opinion with that label. Without calibration there
            are no such classes.
        """
        states = self["dropout"](states)
        aspects = self["tags"](states)
        opinions = self["opinion_tags"](states) if "opinion_tags" in self else aspects * 0
        own = [_own(logits, len(self.schemes), schemes) for logits in (aspects, opinions)]
        votes = self["presence"](states) if "presence" in self else None
        return (
            torch.stack(own, dim=2),
            states[:, :, :0] if votes is None else _own(votes, len(self.schemes), schemes),
        )

    def classify(
        self, states: Tensor, rows: Tensor, aspect_mask: Tensor, weights: Tensor
    ) -> Tensor:
        """Logits [aspects, classes], from each one's own subwords and the others.

        Args:
            states: [batch, subwords, width]
            rows: [aspects], each one's row of the batch
            aspect_mask: [aspects, subwords], true on the aspect
            weights: [aspects, subwords], what each other subword counts for in its context
        """
        states, pool = states[rows], _maximum if self.pooling == "max" else _mean
        features = torch.cat([pool(states, aspect_mask), _mean(states, weights)], dim=1)
        return self["classes"](self["dropout"](features))

    def classify_padded(self, states: Tensor, aspect_mask: Tensor, weights: Tensor) -> Tensor:
        """`classify` for [batch, aspects, subwords], in which padding has no true subword."""
        rows, aspects = aspect_mask.any(dim=2).nonzero().unbind(dim=1)
        return self.classify(states, rows, aspect_mask[rows, aspects], weights[rows, aspects])

    def link(
        self, states: Tensor, pairs: Tensor, schemes: Tensor | int = 0
    ) -> tuple[Tensor, Tensor]:
        """As `LinkScorer.forward`."""
        return self["links"](self["dropout"](states), pairs, schemes)


class LinkScorer(nn.Module):
    """Labels a pair from its two spans, their product, the words between them and their gap."""

    gap_edges: Tensor
    unused: Tensor  # [schemes, categories], true past a scheme's last category.

    def __init__(self, width: int, classes: int, schemes: Sequence[Scheme], dropout: float) -> None:
        super().__init__()
        self.schemes, features = len(schemes), 4 * _SPAN_WIDTH + _GAP_WIDTH
        self.project = nn.Linear(width, 3 * _SPAN_WIDTH)
        self.gaps = nn.Embedding(2 * (len(_GAP_EDGES) + 1) + 1, _GAP_WIDTH)
        self.register_buffer("gap_edges", torch.tensor(_GAP_EDGES), persistent=False)
        self.hidden = nn.Sequential(
            nn.Linear(features, _LINK_WIDTH), nn.GELU(), nn.Dropout(dropout)
        )
        self.labels = nn.Linear(_LINK_WIDTH, len(schemes) * (1 + classes))
        most = max(len(scheme.categories) for scheme in schemes)
        self.categories = nn.Linear(features + width, len(schemes) * most) if most else None
        unused = [[n >= max(len(s.categories), 1) for n in range(most)] for s in schemes]
        self.register_buffer("unused", torch.tensor(unused, dtype=torch.bool), persistent=False)

    def forward(
        self, states: Tensor, pairs: Tensor, schemes: Tensor | int
    ) -> tuple[Tensor, Tensor]:
        """Score `pairs` [pairs, 5]: a row of `states`, an aspect's start and end, an opinion's.

        Returns:
            Logits [pairs, 1 + classes], the first for no link, and [pairs, categories]. A scheme's
            own categories come first.
        """
        rows, aspect_start, aspect_end, opinion_start, opinion_end = pairs.unbind(dim=1)
        # Counted inclusively, so that what lies between two neighbours is never empty.
        first = torch.minimum(aspect_start, opinion_start)
        last = torch.maximum(aspect_end, opinion_end)
        positions = torch.arange(states.shape[1], device=states.device)
        spans = (aspect_start, aspect_end), (opinion_start, opinion_end), (first, last)
        aspect, opinion, between = (
            _maximum(part[rows], (start[:, None] <= positions) & (positions < end[:, None]))
            for part, (start, end) in zip(self.project(states).chunk(3, dim=2), spans, strict=True)
        )

        gap = torch.maximum(opinion_start - aspect_end, aspect_start - opinion_end)
        bucket = 1 + 2 * (gap[:, None] >= self.gap_edges).sum(dim=1) + (first < aspect_start).long()
        gaps = self.gaps(bucket.masked_fill(first == 0, 0))  # An implicit span has no place.
        features = torch.cat([aspect, opinion, aspect * opinion, between, gaps], dim=1)
        labels = _own(self.labels(self.hidden(features)), self.schemes, schemes)
        if self.categories is None:
            return labels, labels[:, :0]
        categories = self.categories(torch.cat([features, states[rows, 0]], dim=1))
        return labels, _own(categories, self.schemes, schemes).masked_fill(
            self.unused[schemes], -math.inf
        )


@dataclass(frozen=True)
class TorchBackend:
    """The decoder's `Backend` for a network, and the heads of its `scheme`-th scheme."""

    network: SpanNetwork
    scheme: int

    def tag(self, ids: np.ndarray, lengths: np.ndarray) -> tuple[Tensor, np.ndarray, np.ndarray]:
        states = self.network.hidden_states(*self._tensors(ids, lengths))
        tags, votes = self.network.output.tag(states, self.scheme)
        return states, _array(tags), _array(votes)

    def classify(
        self, states: Tensor, rows: np.ndarray, aspect_mask: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        inputs = self._tensors(rows, aspect_mask, weights)
        return _array(self.network.output.classify(states, *inputs))

    def link(self, states: Tensor, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, categories = self.network.output.link(states, self._tensors(pairs)[0], self.scheme)
        return _array(labels), _array(categories)

    def _tensors(self, *arrays: np.ndarray) -> list[Tensor]:
        device = next(self.network.parameters()).device
        return [torch.from_numpy(array).to(device) for array in arrays]


def _own(logits: Tensor, count: int, schemes: Tensor | int) -> Tensor:
    """[rows, ..., count * classes] -> [rows, ..., classes]: the part of each row's scheme."""
    if count == 1:
        return logits
    return logits.unflatten(-1, (count, -1))[torch.arange(len(logits)), ..., schemes, :]


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.float().cpu().numpy()


def _maximum(states: Tensor, mask: Tensor) -> Tensor:
    """[spans, subwords, width] -> [spans, width], over the subwords where `mask` is true."""
    return states.masked_fill(~mask[:, :, None], -math.inf).amax(dim=1)


def _mean(states: Tensor, weights: Tensor) -> Tensor:
    """[spans, subwords, width] -> [spans, width]. It is zero where no subword has any weight."""
    weights = weights.float()
    shares = weights / weights.sum(dim=1, keepdim=True).clamp(min=1e-6)
    return (shares.to(states.dtype)[:, None] @ states)[:, 0]
