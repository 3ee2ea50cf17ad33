"""`impact=fast`: an estimate at quadratic cost, and each unit's `refine` best partners exactly."""

import math
from typing import TYPE_CHECKING

from trees.impact.methods.method import Method

if TYPE_CHECKING:
    from torch import Tensor

    from trees.encoder.alignment import Subwords
    from trees.impact.encoders import OptimisedEncoder
    from trees.impact.readout import Readout


class Fast(Method):
    """The fast method. `refine` is how many of each unit's strongest partners are made exact."""

    name = mark = "fast"
    title = "fast estimate"
    caveat = "impact=fast: the trees come from an estimate of the impact"
    needs_optimised_encoder = True

    def cost(self, subwords: "Subwords") -> int:
        from trees.impact import superposition

        # Most strong partners choose each other, so about two thirds of the picks are distinct.
        pairs = min(math.comb(subwords.units, 2), 2 * self.refine * subwords.units // 3)
        return superposition.cost(subwords, exact_singles=self.refine > 0) + pairs * len(
            subwords.ids
        )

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
