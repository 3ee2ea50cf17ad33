"""From the encoder's output at masked pieces to an impact matrix."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from trees.encoder.alignment import Subwords
from trees.errors import InputError
from trees.impact.metrics import METRICS, Metric


class Reading(NamedTuple):
    """Where and how impact is measured. One set of passes serves any number of readings."""

    layer: int
    metric: str

    @property
    def by(self) -> Metric:
        return METRICS[self.metric]


# [pieces, width] for each reading: hidden states, or the true piece's one score.
Features = Mapping[Reading, Tensor]
# Told how many more pieces have gone through the encoder. One long text can take many minutes.
Progress = Callable[[int], object]


class Readout:
    """Fills one [units, units] matrix for each reading; `[i, j]` is the impact of j on i."""

    def __init__(
        self,
        pieces: Subwords,
        readings: list[Reading],
        device: torch.device,
        progress: Progress | None = None,
    ) -> None:
        self.progress = progress or (lambda _: None)
        self.pieces = pieces
        self.readings = readings
        self.ids = torch.tensor(pieces.ids, device=device)
        self.owners = torch.tensor(pieces.owners, device=device)
        self.matrices = {
            reading: torch.zeros(pieces.units, pieces.units, device=device) for reading in readings
        }
        self._alone: dict[Reading, Tensor] = {}

    def require_one_reading(self) -> None:
        """For a method that chooses its passes by what it has read."""
        if len(self.readings) > 1:
            raise InputError(
                "Refining picks other pairs for each layer and metric, so they cannot share one "
                "set of passes. Use impact=fast with impact.refine=0, or sweep with -m."
            )

    def record_alone(self, features: Features, positions: Tensor) -> None:
        """Keep the features of the pieces at `positions` [pieces] with only their unit masked."""
        for reading, values in features.items():
            if reading not in self._alone:
                self._alone[reading] = values.new_zeros(len(self.ids), values.shape[1])
            self._alone[reading][positions] = values

    def record_paired(self, features: Features, positions: Tensor, partners: Tensor) -> None:
        """Measure how far those features moved with the unit in `partners` [pieces] masked too.

        All pieces of one (unit, partner) cell must come in the same call.
        """
        cells, cell_of, sizes = torch.unique(
            self.owners[positions] * self.pieces.units + partners,
            return_inverse=True,
            return_counts=True,
        )
        for reading, values in features.items():
            change = self._alone[reading][positions] - values
            if not self.pieces.are_spans:  # A span is pooled first, and a word's pieces last.
                change = reading.by.size(change)
            total = change.new_zeros(len(cells), change.shape[1])
            # Unlike index_add_, this sums in a fixed order on a GPU.
            mean = total.index_put_((cell_of,), change, accumulate=True) / sizes[:, None]
            matrix = self.matrices[reading]
            matrix.view(-1)[cells] = reading.by.size(mean)[:, 0]
            matrix.fill_diagonal_(0)
