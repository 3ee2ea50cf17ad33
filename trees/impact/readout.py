"""Accumulation of the encoder's output at masked subwords into impact matrices."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from trees.encoder.alignment import Subwords
from trees.errors import InputError
from trees.impact.metrics import METRICS, Metric


class Reading(NamedTuple):
    """A layer and a metric to measure impact by. One set of passes serves any number of them."""

    layer: int
    metric: str

    @property
    def definition(self) -> Metric:
        """The metric's entry in `METRICS`."""
        return METRICS[self.metric]


# [subwords, width] for each reading: hidden states, or the true subword's one score.
Features = Mapping[Reading, Tensor]
# Told how many more subwords have gone through the encoder. One long text can take many minutes.
Progress = Callable[[int], object]


class Readout:
    """The impact matrices of one text, while they are being filled.

    Args:
        subwords: The tokenised text.
        readings: The layers and metrics.
        device: Where the encoder runs.
        progress: Called with each further number of subwords that have been encoded.

    Attributes:
        matrices: [units, units] for each reading, where `[i, j]` is the impact of j on i.
    """

    def __init__(
        self,
        subwords: Subwords,
        readings: list[Reading],
        device: torch.device,
        progress: Progress | None = None,
    ) -> None:
        self.progress = progress or (lambda _: None)
        self.subwords = subwords
        self.readings = readings
        self.ids = torch.tensor(subwords.ids, device=device)
        self.word_ids = torch.tensor(subwords.word_ids, device=device)
        self.matrices = {
            reading: torch.zeros(subwords.units, subwords.units, device=device)
            for reading in readings
        }
        self._alone: dict[Reading, Tensor] = {}

    def require_one_reading(self) -> None:
        """Refuse several readings, for a method that chooses its passes by what it has measured."""
        if len(self.readings) > 1:
            raise InputError(
                "Refining picks other pairs for each layer and metric, so they cannot share one "
                "set of passes. Use impact=fast with impact.refine=0, or sweep with -m."
            )

    def record_alone(self, features: Features, positions: Tensor) -> None:
        """Keep the features of subwords with only their own unit masked.

        Args:
            features: Their features for each reading, [subwords, width].
            positions: Their positions in the text, [subwords].
        """
        for reading, values in features.items():
            if reading not in self._alone:
                self._alone[reading] = values.new_zeros(len(self.ids), values.shape[1])
            self._alone[reading][positions] = values

    def record_paired(self, features: Features, positions: Tensor, partners: Tensor) -> None:
        """Record how far those features move when a second unit is masked too.

        All subwords of one (unit, partner) cell must come in the same call.

        Args:
            features: Their features for each reading, [subwords, width].
            positions: Their positions in the text, [subwords].
            partners: The second masked unit for each, [subwords].
        """
        cells, cell_of, sizes = torch.unique(
            self.word_ids[positions] * self.subwords.units + partners,
            return_inverse=True,
            return_counts=True,
        )
        for reading, values in features.items():
            change = self._alone[reading][positions] - values
            if not self.subwords.are_spans:  # A span is pooled first, and a word's subwords last.
                change = reading.definition.size(change)
            total = change.new_zeros(len(cells), change.shape[1])
            # Unlike index_add_, this sums in a fixed order on a GPU.
            mean = total.index_put_((cell_of,), change, accumulate=True) / sizes[:, None]
            matrix = self.matrices[reading]
            matrix.view(-1)[cells] = reading.definition.size(mean)[:, 0]
            matrix.fill_diagonal_(0)
