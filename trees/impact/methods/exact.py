"""`impact=exact`: the published matrices, from one pass for each distinct pair of masks."""

from typing import TYPE_CHECKING

from trees.errors import InputError
from trees.impact.methods.method import Method

if TYPE_CHECKING:
    from trees.encoder.alignment import Subwords
    from trees.impact.encoders import Encoder
    from trees.impact.readout import Readout


class Exact(Method):
    """The exact method. It has nothing to refine, so `refine` must be 0."""

    name = title = "exact"

    def __init__(self, refine: int = 0) -> None:
        if refine:
            raise InputError(
                "impact.refine improves an estimate, so it needs impact=fast or impact=refined."
            )

    def cost(self, subwords: "Subwords") -> int:
        return subwords.units * (subwords.units + 1) // 2 * len(subwords.ids)

    def measure(self, encoder: "Encoder", readouts: list["Readout"], memory: int) -> None:
        from trees.impact import passes

        passes.measure_pairs(encoder, {text: passes.every_pair(text) for text in readouts}, memory)
