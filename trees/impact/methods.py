"""The ways to fill an impact matrix. Settings read their table, so torch is imported late."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from trees.encoder.alignment import Subwords
from trees.errors import InputError
from trees.impact.margins import relative_margins

if TYPE_CHECKING:
    from torch import Tensor

    from trees.impact.encoders import Encoder, OptimisedEncoder
    from trees.impact.readout import Readout

# Chosen on Restaurant's training sentences. Stored matrices depend on the last two.
_DEFAULT_PAIRS_PER_UNIT = 3
_ROUNDS_PER_PAIR = 2  # Each round's exact values move the margins.
_MIN_PAIRS_PER_ROUND = 8  # Fewer passes spend their time reading the weights.


@dataclass(frozen=True)
class Method(ABC):
    """A way to fill an impact matrix.

    Attributes:
        name: Its value of `impact.method`.
        title: Its name in a plot.
        caveat: What must be said beside scores that rest on it.
        mark: What a report adds to the name of the trees.
        needs_optimised_encoder: Whether it runs layers in steps, and so needs BERT or RoBERTa.
        refine: The setting of that name, which each method reads in its own way.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    caveat: ClassVar[str | None] = None
    mark: ClassVar[str | None] = None
    needs_optimised_encoder: ClassVar[bool] = False

    refine: int = 0

    def recipe(self) -> dict[str, Any]:
        """Its part of the cache key. Whatever changes its matrices must change this."""
        return {"method": self.name, "refine": self.refine}

    @abstractmethod
    def cost(self, subwords: Subwords) -> int:
        """Estimate the work for a text, as the number of subwords that the encoder processes."""

    @abstractmethod
    def measure(self, encoder: Any, readouts: list["Readout"], memory: int) -> None:
        """Fill the matrices of some texts.

        Args:
            encoder: An `Encoder`, which is optimised if the method needs that.
            readouts: The texts, which have the same number of subwords, and two units or more.
            memory: The working memory of a batch, in bytes.
        """


class Exact(Method):
    """The published matrices, from one pass for each distinct pair of masks. `refine` is 0."""

    name = title = "exact"

    def __init__(self, refine: int = 0) -> None:
        if refine:
            raise InputError(
                "impact.refine improves an estimate, so it needs impact=fast or impact=refined."
            )

    def cost(self, subwords: Subwords) -> int:
        return subwords.units * (subwords.units + 1) // 2 * len(subwords.ids)

    def measure(self, encoder: "Encoder", readouts: list["Readout"], memory: int) -> None:
        from trees.impact import passes

        passes.measure_pairs(encoder, {text: passes.every_pair(text) for text in readouts}, memory)


class Fast(Method):
    """An estimate at quadratic cost, with each unit's `refine` strongest partners made exact."""

    name = mark = "fast"
    title = "fast estimate"
    caveat = "impact=fast: the trees come from an estimate of the impact"
    needs_optimised_encoder = True

    def cost(self, subwords: Subwords) -> int:
        from trees.impact import superposition

        # Most strong partners choose each other, so about two thirds of the picks are distinct.
        pairs = min(math.comb(subwords.units, 2), 2 * self.refine * subwords.units // 3)
        refining = pairs * len(subwords.ids)
        return superposition.cost(subwords, exact_singles=self.refine > 0) + refining

    def measure(self, encoder: "OptimisedEncoder", readouts: list["Readout"], memory: int) -> None:
        from trees.impact import passes, superposition

        for readout in readouts:
            if self.refine:
                readout.require_one_reading()
            superposition.measure(encoder, readout, memory, exact_singles=self.refine > 0)
        if self.refine:
            passes.measure_pairs(
                encoder, {text: self._strongest(text) for text in readouts}, memory
            )

    def _strongest(self, readout: "Readout") -> "Tensor":
        """The pairs [pairs, 2] that join each unit to its strongest partners."""
        (estimate,) = readout.matrices.values()
        strength = (estimate + estimate.T).fill_diagonal_(-math.inf)
        strongest = strength.topk(min(self.refine, len(strength) - 1), dim=1).indices
        chosen = strength.new_zeros(strength.shape).bool().scatter_(1, strongest, True)
        return (chosen | chosen.T).triu().nonzero()


class Refined(Method):
    """The estimate, then `refine` exact pairs for each unit where the tree's margin is least."""

    name = mark = "refined"
    title = "refined estimate"
    caveat = "impact=refined: the trees come from an estimate of the impact, exact at close calls"
    needs_optimised_encoder = True

    def __init__(self, refine: int = 0) -> None:
        super().__init__(refine or _DEFAULT_PAIRS_PER_UNIT)

    def cost(self, subwords: Subwords) -> int:
        from trees.impact import superposition

        refining = self.refine * subwords.units * len(subwords.ids)
        return min(
            superposition.cost(subwords, exact_singles=True) + refining, Exact().cost(subwords)
        )

    def measure(self, encoder: "OptimisedEncoder", readouts: list["Readout"], memory: int) -> None:
        from trees.impact import passes, superposition

        readouts[0].require_one_reading()
        short = [
            text for text in readouts if self.cost(text.subwords) == Exact().cost(text.subwords)
        ]
        Exact().measure(encoder, short, memory)
        done: dict[Readout, list[list[int]]] = {text: [] for text in readouts if text not in short}
        for text in done:
            superposition.measure(encoder, text, memory, exact_singles=True)
        for _ in range(_ROUNDS_PER_PAIR * self.refine):
            wanted = {text: self._next_pairs(text, pairs) for text, pairs in done.items()}
            passes.measure_pairs(encoder, wanted, memory)
            for text, pairs in wanted.items():
                done[text] += pairs.tolist()

    def _next_pairs(self, readout: "Readout", done: list[list[int]]) -> "Tensor":
        """A round's pairs [pairs, 2]: those with the smallest margins among the ones not `done`."""
        units, (impact,) = readout.subwords.units, readout.matrices.values()
        size = max(math.ceil(units / _ROUNDS_PER_PAIR), _MIN_PAIRS_PER_ROUND)
        is_open = np.triu(np.ones((units, units), dtype=bool), k=1)
        for first, second in done:
            is_open[first, second] = False
        order = relative_margins(impact.cpu().numpy())[is_open].argsort(kind="stable")
        chosen = order[: min(size, self.refine * units - len(done))]
        return readout.ids.new_tensor(np.argwhere(is_open)[chosen])


METHODS: dict[str, type[Method]] = {method.name: method for method in (Exact, Refined, Fast)}
