"""`impact=refined`: the estimate, and then exact pairs wherever the tree is a close call."""

import math
from typing import TYPE_CHECKING

from trees.impact.methods.exact import Exact
from trees.impact.methods.method import Method

if TYPE_CHECKING:
    from torch import Tensor

    from trees.encoder.alignment import Subwords
    from trees.impact.encoders import TunedEncoder
    from trees.impact.readout import Readout

# Chosen on Restaurant's training sentences. Stored matrices depend on the last two.
_DEFAULT_PAIRS_A_UNIT = 3
_ROUNDS_A_PAIR = 2  # Each round's findings move the close calls.
_SMALLEST_ROUND = 8  # Fewer passes spend their time reading the weights.


class Refined(Method):
    """`refine` is the number of exact pairs for each unit."""

    name = mark = "refined"
    title = "refined estimate"
    caveat = "impact=refined: the trees come from an estimate of the impact, exact at close calls"
    needs_tuned_path = True

    def __init__(self, refine: int = 0) -> None:
        super().__init__(refine or _DEFAULT_PAIRS_A_UNIT)

    def cost(self, pieces: "Subwords") -> int:
        from trees.impact import superposition

        refining = self.refine * pieces.units * len(pieces.ids)
        return min(superposition.cost(pieces, exact_singles=True) + refining, Exact().cost(pieces))

    def measure(self, encoder: "TunedEncoder", readouts: list["Readout"], memory: int) -> None:
        from trees.impact import passes, superposition

        readouts[0].require_one_reading()
        short = [text for text in readouts if self.cost(text.pieces) == Exact().cost(text.pieces)]
        Exact().measure(encoder, short, memory)
        done: dict[Readout, list[list[int]]] = {text: [] for text in readouts if text not in short}
        for text in done:
            superposition.measure(encoder, text, memory, exact_singles=True)
        for _ in range(_ROUNDS_A_PAIR * self.refine):
            wanted = {text: self._next_pairs(text, pairs) for text, pairs in done.items()}
            passes.measure_pairs(encoder, wanted, memory)
            for text, pairs in wanted.items():
                done[text] += pairs.tolist()

    def _next_pairs(self, readout: "Readout", done: list[list[int]]) -> "Tensor":
        """[pairs, 2]: a round's least safe pairs among those not `done`."""
        import numpy as np

        from trees.impact.close_calls import safety

        units, (impact,) = readout.pieces.units, readout.matrices.values()
        size = max(math.ceil(units / _ROUNDS_A_PAIR), _SMALLEST_ROUND)
        is_open = np.triu(np.ones((units, units), dtype=bool), k=1)
        for first, second in done:
            is_open[first, second] = False
        order = safety(impact.cpu().numpy())[is_open].argsort(kind="stable")
        chosen = order[: min(size, self.refine * units - len(done))]
        return readout.ids.new_tensor(np.argwhere(is_open)[chosen])
