"""The network of `model=span`: one encoder, with taggers, a classifier and a scorer of links."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from absc.models.fine_tuned import EncoderNetwork
from absc.scheme import Scheme

_TAGS = 3
_SPAN_WIDTH, _GAP_WIDTH, _LINK_WIDTH = 192, 32, 384
_GAP_EDGES = (1, 2, 3, 4, 6, 9, 13, 20, 32)  # In subwords.


class SpanNetwork(EncoderNetwork):
    """Each scheme has its own taggers and its own last layer for links, as corpora disagree on
    what to mark. They agree on what a label means, so all share the classifier of aspects.
    """

    def __init__(
        self, encoder: Any, classes: int, schemes: Sequence[Scheme], pooling: str, dropout: float
    ) -> None:
        super().__init__(encoder, dropout)
        # A third of the weights, and few of its rows are ever seen in training.
        encoder.get_input_embeddings().requires_grad_(False)
        self.pooling, width = pooling, encoder.config.hidden_size
        self.output = nn.ModuleDict(
            {
                "tags": nn.Linear(width, len(schemes) * _TAGS),
                "classes": nn.Linear(2 * width, classes),
            }
        )
        if any(scheme.opinions for scheme in schemes):
            self.output["opinion_tags"] = nn.Linear(width, len(schemes) * _TAGS)
        if any(scheme.layers for scheme in schemes):
            self.output["links"] = LinkScorer(width, classes, schemes, dropout)

    def forward(self, ids: Tensor, aspect_mask: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        """Logits [all aspects of the batch, classes], for `ids` [batch, subwords]."""
        return self.classify_padded(self.hidden_states(ids, lengths), aspect_mask, weights)

    def tag(self, states: Tensor) -> Tensor:
        """[batch, subwords, width] -> logits [batch, subwords, schemes, 2, tags].

        The two layers are aspects and opinions. If no scheme has opinions, theirs are all zero.
        """
        states = self.dropout(states)
        aspects = self.output["tags"](states)
        has_opinions = "opinion_tags" in self.output
        opinions = self.output["opinion_tags"](states) if has_opinions else aspects * 0
        return torch.stack([x.unflatten(2, (-1, _TAGS)) for x in (aspects, opinions)], dim=3)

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
        return self.output["classes"](self.dropout(features))

    def classify_padded(self, states: Tensor, aspect_mask: Tensor, weights: Tensor) -> Tensor:
        """`classify` for [batch, aspects, subwords], in which padding has no true subword."""
        rows, aspects = aspect_mask.any(dim=2).nonzero().unbind(dim=1)
        return self.classify(states, rows, aspect_mask[rows, aspects], weights[rows, aspects])

    def link(self, states: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """As `LinkScorer.forward`."""
        return self.output["links"](self.dropout(states), pairs)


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

    def forward(self, states: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """Score `pairs` [pairs, 5]: a row of `states`, an aspect's start and end, an opinion's.

        Returns:
            Logits [pairs, schemes, 1 + classes], the first for no link, and [pairs, schemes,
            categories]. A scheme's own categories come first.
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
        bucket = 1 + 2 * (gap[:, None] >= self.gap_edges).sum(dim=1) + (first < aspect_start)
        gaps = self.gaps(bucket.masked_fill(first == 0, 0))  # An implicit span has no place.
        features = torch.cat([aspect, opinion, aspect * opinion, between, gaps], dim=1)
        labels = self.labels(self.hidden(features)).unflatten(1, (self.schemes, -1))
        if self.categories is None:
            return labels, labels[:, :, :0]
        categories = self.categories(torch.cat([features, states[rows, 0]], dim=1))
        return labels, categories.unflatten(1, (self.schemes, -1)).masked_fill(
            self.unused, -math.inf
        )


@dataclass(frozen=True)
class TorchBackend:
    """The decoder's `Backend` for a network, and the heads of its `scheme`-th scheme."""

    network: Any
    scheme: int

    def tag(self, ids: np.ndarray, lengths: np.ndarray) -> tuple[Tensor, np.ndarray]:
        states = self.network.hidden_states(*self._tensors(ids, lengths))
        return states, _array(self.network.tag(states)[:, :, self.scheme])

    def classify(
        self, states: Tensor, rows: np.ndarray, aspect_mask: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return _array(self.network.classify(states, *self._tensors(rows, aspect_mask, weights)))

    def link(self, states: Tensor, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, categories = self.network.link(states, *self._tensors(pairs))
        return _array(labels[:, self.scheme]), _array(categories[:, self.scheme])

    def _tensors(self, *arrays: np.ndarray) -> list[Tensor]:
        device = next(self.network.parameters()).device
        return [torch.from_numpy(array).to(device) for array in arrays]


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.float().cpu().numpy()


def _maximum(states: Tensor, mask: Tensor) -> Tensor:
    """[spans, subwords, width] -> [spans, width], over the subwords where `mask` is true."""
    return states.masked_fill(~mask[:, :, None], -math.inf).amax(dim=1)


def _mean(states: Tensor, weights: Tensor) -> Tensor:
    """[spans, subwords, width] -> [spans, width]. It is zero where no subword has any weight."""
    shares = weights / weights.sum(dim=1, keepdim=True).clamp(min=1e-6)
    return (shares.to(states.dtype)[:, None] @ states)[:, 0]
