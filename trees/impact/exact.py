"""Exact impact: one pass for each distinct pair of masks."""

import math

import torch
from torch import Tensor

from trees.impact.encoders import Encoder
from trees.impact.readout import Readout


def measure(encoder: Encoder, readout: Readout, memory: int) -> None:
    """Fill the whole readout, using about `memory` bytes for a batch."""
    units = torch.arange(readout.pieces.units, device=readout.ids.device)
    alone = torch.stack([units, units], dim=1)
    measure_pairs(encoder, readout, torch.cat([alone, torch.combinations(units)]), memory)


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


def refine(encoder: Encoder, readout: Readout, partners: int, memory: int) -> None:
    """Recompute each unit's strongest `partners` in an estimated readout of one reading."""
    (estimate,) = readout.matrices.values()
    strength = (estimate + estimate.T).fill_diagonal_(-math.inf)
    strongest = strength.topk(min(partners, len(strength) - 1), dim=1).indices
    chosen = torch.zeros_like(strength, dtype=torch.bool).scatter_(1, strongest, True)
    measure_pairs(encoder, readout, (chosen | chosen.T).triu().nonzero(), memory)
