"""Whole passes through the encoder, each with one or two units masked."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from trees.impact.encoders import Encoder
from trees.impact.readout import Features, Readout


def every_pair(readout: Readout) -> Tensor:
    """[pairs, 2]: each unit alone, and then each distinct pair."""
    units = torch.arange(readout.pieces.units, device=readout.ids.device)
    return torch.cat([torch.stack([units, units], dim=1), torch.combinations(units)])


def batch_size(encoder: Encoder, length: int, memory: int) -> int:
    """How many passes of `length` pieces fit in `memory` bytes."""
    return max(1, memory // (length * encoder.bytes_per_piece(length)))


def measure_pairs(encoder: Encoder, wanted: Mapping[Readout, Tensor], memory: int) -> None:
    """Record both directions of each text's pairs [pairs, 2], in batches of about `memory` bytes.

    The texts must have the same number of pieces, so that a batch needs no padding. A pair (i, i)
    masks one unit. It must come before every other pair that holds i.
    """
    readouts = [readout for readout, pairs in wanted.items() if len(pairs)]
    if not readouts:
        return
    ids = torch.stack([readout.ids for readout in readouts])
    owners = torch.stack([readout.owners for readout in readouts])
    pairs = torch.cat([wanted[readout] for readout in readouts])
    text_of = torch.repeat_interleave(torch.tensor([len(wanted[readout]) for readout in readouts]))
    batches = math.ceil(len(pairs) / batch_size(encoder, ids.shape[1], memory))
    for batch, texts in zip(
        pairs.tensor_split(batches), text_of.tensor_split(batches), strict=True
    ):
        present = slice(int(texts[0]), int(texts[-1]) + 1)
        local = (texts - present.start).to(ids.device)
        masked = (batch[:, :, None] == owners[present][local, None]).any(dim=1)  # [batch, length]
        features = encoder.read(ids[present], local, masked, readouts[0].readings)
        text_of_piece = local[masked.nonzero()[:, 0]]
        for number, readout in enumerate(readouts[present]):
            own = {key: value[text_of_piece == number] for key, value in features.items()}
            _record(readout, own, batch[local == number], masked[local == number])


def _record(readout: Readout, features: Features, pairs: Tensor, masked: Tensor) -> None:
    rows, positions = masked.nonzero(as_tuple=True)
    owners = readout.owners[positions]
    partners = pairs[rows].sum(dim=1) - owners
    alone = partners == owners
    readout.record_alone({key: value[alone] for key, value in features.items()}, positions[alone])
    readout.record_paired(features, positions, partners)
    readout.progress(masked.numel())
