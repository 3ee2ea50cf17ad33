"""Whole passes through the encoder, each with one or two units masked."""

import math

import torch
from torch import Tensor

from trees.impact.encoders import Encoder
from trees.impact.readout import Readout


def every_pair(readout: Readout) -> Tensor:
    """[pairs, 2]: each unit alone, and then each distinct pair."""
    units = torch.arange(readout.pieces.units, device=readout.ids.device)
    return torch.cat([torch.stack([units, units], dim=1), torch.combinations(units)])


def measure_pairs(encoder: Encoder, readout: Readout, pairs: Tensor, memory: int) -> None:
    """Record both directions of each of `pairs` [pairs, 2].

    A pair (i, i) masks one unit. It must come before every other pair that holds i.
    """
    length = len(readout.ids)
    batch_size = max(1, memory // (length * encoder.bytes_per_piece(length)))
    for batch in pairs.tensor_split(math.ceil(len(pairs) / batch_size)):
        masked = (batch[:, :, None] == readout.owners).any(dim=1)  # [batch, length]
        features = encoder.read(readout.ids, masked, readout.readings)
        rows, positions = masked.nonzero(as_tuple=True)
        owners = readout.owners[positions]
        partners = batch[rows].sum(dim=1) - owners
        alone = partners == owners
        readout.record_alone(
            {key: value[alone] for key, value in features.items()}, positions[alone]
        )
        readout.record_paired(features, positions, partners)
        readout.progress(masked.numel())
