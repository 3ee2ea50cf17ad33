"""The proximity-weighted convolution network of Zhang, Li and Song (2019)."""

from typing import Annotated, Any

import torch
from pydantic import AfterValidator, Field
from torch import Tensor, nn
from torch.nn import functional

from absc.config.base import Count, UnitFloat
from absc.config.plugins import import_target
from absc.models.base import View
from absc.models.batching import Item, padding_mask
from absc.models.layers import BiLstmNetwork, SentenceModel, aspect_mask, initialise, linear_weights
from trees.errors import InputError

WEIGHTINGS = ("linear", "decay")
_TAPS = 3


def _own_function(name: str) -> Any:
    if "." not in name or not callable(function := import_target(name, "weighting")):
        choices = "one of linear, decay, or a function's dotted name"
        raise InputError(f"model.weighting must be {choices}; got {name!r}.")
    return function


def _weighting(name: str) -> str:
    if name not in WEIGHTINGS:
        _own_function(name)
    return name


class Pwcn(SentenceModel):
    """A BiLSTM whose states are weighted by proximity to the aspect, and then a convolution."""

    reads_graphs = True

    hidden: Count = 300
    dropout: UnitFloat = 0.3
    proximity: bool = True
    weighting: Annotated[str, AfterValidator(_weighting)] = "linear"
    decay: Annotated[float, Field(gt=0, le=1)] = 0.7

    def needs(self) -> set[str]:
        return {"vectors", "trees"} if self.proximity else {"vectors"}

    def unused(self) -> set[str]:
        if not self.proximity:
            return {"weighting", "decay"}
        return set() if self.weighting == "decay" else {"decay"}

    def outside_code(self) -> list[Any]:
        own = [] if self.weighting in WEIGHTINGS else [_own_function(self.weighting)]
        return [*super().outside_code(), *own]

    def title(self) -> str | None:
        if not self.proximity:
            return "no_weights"
        return None if self.weighting == "linear" else f"pwcn+{self.weighting.rpartition('.')[2]}"

    def encode(self, view: View) -> Item:
        return {"vectors": view.vectors, "weights": self._proximity(view)}

    def network(self, width: int, classes: int) -> nn.Module:
        return PwcnNetwork(width, classes, self.hidden, self.dropout)

    def word_weights(self, network: nn.Module, view: View) -> Tensor:
        return self._proximity(view)

    def _proximity(self, view: View) -> Tensor:
        """[words]: 0 on the aspect, and falling with the distance from it in the tree."""
        if not self.proximity:
            return (~aspect_mask(view)).float()
        distances = view.tree.distances(view.aspect)
        if self.weighting == "decay":
            return torch.tensor([self.decay ** max(d - 1, 0) if d else 0.0 for d in distances])
        if self.weighting == "linear":
            return linear_weights(view, distances)
        given = _own_function(self.weighting)(torch.tensor(distances, dtype=torch.float))
        weights, is_aspect = torch.as_tensor(given, dtype=torch.float), aspect_mask(view)
        if weights.shape != is_aspect.shape or not weights[~is_aspect].isfinite().all():
            raise InputError(f"{self.weighting} must give a finite weight for each distance.")
        return weights.masked_fill(is_aspect, 0)


class PwcnNetwork(BiLstmNetwork):
    def __init__(self, inputs: int, classes: int, hidden: int = 300, dropout: float = 0.3) -> None:
        super().__init__(inputs, hidden, dropout)
        self.convolution = nn.Conv1d(2 * hidden, 2 * hidden, kernel_size=_TAPS, padding=1)
        self.output = nn.Linear(2 * hidden, classes)
        initialise(self)

    def forward(
        self, vectors: Tensor, weights: Tensor, lengths: Tensor, rows: Tensor | None = None
    ) -> Tensor:
        """Logits [examples, classes].

        vectors, lengths: [sentences, words, inputs] and [sentences]
        weights: [examples, words], each word's proximity, and 0 on the aspect and on padding
        rows: [examples], the sentence of each
        """
        states, is_word = self.bilstm(vectors, lengths), padding_mask(lengths, vectors.shape[1])
        if rows is not None:
            return self.output(self._pool_shared(states, weights, is_word[rows], rows))
        features = self.convolution((states * weights[:, :, None]).transpose(1, 2))
        return self.output((features.relu() * is_word[:, None]).max(dim=2).values)

    def _pool_shared(
        self, states: Tensor, weights: Tensor, is_word: Tensor, rows: Tensor
    ) -> Tensor:
        """The pooled features [examples, channels], with each matrix product once for a sentence.

        The convolution is linear, so with taps W, a feature at word t is the sum over k of
        weights[t + k] * (W[k] @ states[t + k]). Only the largest over t gets a gradient.
        """
        words, taps = states.shape[1], torch.arange(_TAPS, device=rows.device)
        states, kernel = states.flatten(0, 1), self.convolution.weight.permute(2, 0, 1)
        # [examples, words, taps]: the row of `states` that each tap reads, and its weight.
        near = torch.arange(words, device=rows.device)[:, None] + taps - 1
        read = rows[:, None, None] * words + near.clamp(0, words - 1)
        scales = functional.pad(weights, (1, 1)).unfold(1, _TAPS, 1)
        with torch.no_grad():
            products = functional.linear(states, kernel.flatten(0, 1)).float()
            sums = functional.embedding_bag(
                (read * _TAPS + taps).flatten(0, 1),
                products.view(len(states) * _TAPS, -1),
                mode="sum",
                per_sample_weights=scales.flatten(0, 1),
            ).view(len(rows), words, -1)
            best = sums.masked_fill_(~is_word[:, :, None], -torch.inf).max(dim=1).indices
        at_best = best[:, None].expand(-1, _TAPS, -1)  # [examples, taps, channels]
        places, scales = read.mT.gather(2, at_best), scales.mT.gather(2, at_best)
        chosen = _ChosenProducts.apply(states, kernel.flatten(0, 1), products, places.flatten(1))
        largest = (chosen.view_as(scales) * scales).sum(dim=1)
        return (largest + self.convolution.get_parameter("bias")).relu()


class _ChosenProducts(torch.autograd.Function):
    """`(states @ kernel.T).gather(0, places)`, given those `products`.

    Few of the products are chosen, so the backward pass sums over those alone. Two dense matrix
    products would take twice as long.
    """

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, kernel: Tensor, products: Tensor, places: Tensor
    ) -> Tensor:
        ctx.save_for_backward(states, kernel, places)
        return products.gather(0, places)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        states, kernel, places = ctx.saved_tensors
        columns, examples = gradient.T.nonzero(as_tuple=True)
        words, values = places[examples, columns], gradient[examples, columns]
        to_kernel = _sums(states, words, values, columns, len(kernel))
        words, order = words.sort(stable=True)
        return (
            _sums(kernel, columns[order], values[order], words, len(states)),
            to_kernel,
            None,
            None,
        )


def _sums(table: Tensor, rows: Tensor, weights: Tensor, groups: Tensor, count: int) -> Tensor:
    """[count, width]: the weighted sum of the `rows` of `table` in each of the sorted `groups`."""
    starts = torch.searchsorted(groups.contiguous(), torch.arange(count, device=groups.device))
    table = table.detach().float()
    return functional.embedding_bag(
        rows.contiguous(), table, starts, mode="sum", per_sample_weights=weights
    )
