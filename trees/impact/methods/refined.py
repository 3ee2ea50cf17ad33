"""`impact=refined`: the estimate, and then exact pairs where the tree's margin is smallest."""

import math
from typing import TYPE_CHECKING

from trees.impact.methods.exact import Exact
from trees.impact.methods.method import Method

if TYPE_CHECKING:
    from torch import Tensor

    from trees.encoder.alignment import Subwords
    from trees.impact.encoders import OptimisedEncoder
    from trees.impact.readout import Readout

# Chosen on Restaurant's training sentences. Stored matrices depend on the last two.
_DEFAULT_PAIRS_PER_UNIT = 3
_ROUNDS_PER_PAIR = 2  # Each round's exact values move the margins.
_MIN_PAIRS_PER_ROUND = 8  # Fewer passes spend their time reading the weights.


class Refined(Method):
    """The refined method. `refine` is the number of exact pairs for each unit."""

    name = mark = "refined"
    title = "refined estimate"
    caveat = "impact=refined: the trees come from an estimate of the impact, exact at close calls"
    needs_optimised_encoder = True

    def __init__(self, refine: int = 0) -> None:
        super().__init__(refine or _DEFAULT_PAIRS_PER_UNIT)

    def cost(self, subwords: "Subwords") -> int:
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
        import numpy as np

        from trees.impact.margins import relative_margins

        units, (impact,) = readout.subwords.units, readout.matrices.values()
        size = max(math.ceil(units / _ROUNDS_PER_PAIR), _MIN_PAIRS_PER_ROUND)
        is_open = np.triu(np.ones((units, units), dtype=bool), k=1)
        for first, second in done:
            is_open[first, second] = False
        order = relative_margins(impact.cpu().numpy())[is_open].argsort(kind="stable")
        chosen = order[: min(size, self.refine * units - len(done))]
        return readout.ids.new_tensor(np.argwhere(is_open)[chosen])
