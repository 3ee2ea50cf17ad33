"""Whole passes through the encoder, each with one or two units masked."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from trees.impact.encoders import Encoder
from trees.impact.readout import Features, Readout


def every_pair(readout: Readout) -> Tensor:
    """List a text's pairs of units, [pairs, 2]: each unit alone, and then each distinct pair."""
    units = torch.arange(readout.subwords.units, device=readout.ids.device)
    return torch.cat([torch.stack([units, units], dim=1), torch.combinations(units)])


def batch_size(encoder: Encoder, length: int, memory: int) -> int:
    """How many passes of `length` subwords fit in `memory` bytes."""
    return max(1, memory // (length * encoder.bytes_per_subword(length)))


def measure_pairs(encoder: Encoder, pairs_by_text: Mapping[Readout, Tensor], memory: int) -> None:
    """Measure pairs of units exactly, and record both directions of each.

    Args:
        encoder: The model.
        pairs_by_text: For each text's readout, the pairs [pairs, 2]. The texts must have the same
            number of subwords, so that a batch needs no padding. A pair (i, i) masks one unit, and
            must come before every other pair that holds i.
        memory: The working memory of a batch, in bytes.
    """
    readouts = [readout for readout, pairs in pairs_by_text.items() if len(pairs)]
    if not readouts:
        return
    ids = torch.stack([readout.ids for readout in readouts])
    word_ids = torch.stack([readout.word_ids for readout in readouts])
    pairs = torch.cat([pairs_by_text[readout] for readout in readouts])
    text_of = torch.repeat_interleave(
        torch.tensor([len(pairs_by_text[readout]) for readout in readouts])
    )
    batches = math.ceil(len(pairs) / batch_size(encoder, ids.shape[1], memory))
    for batch, texts in zip(
        pairs.tensor_split(batches), text_of.tensor_split(batches), strict=True
    ):
        present = slice(int(texts[0]), int(texts[-1]) + 1)
        local = (texts - present.start).to(ids.device)
        masked = (batch[:, :, None] == word_ids[present][local, None]).any(dim=1)  # [batch, length]
        features = encoder.read(ids[present], local, masked, readouts[0].readings)
        text_of_subword = local[masked.nonzero()[:, 0]]
        for number, readout in enumerate(readouts[present]):
            of_text = {key: value[text_of_subword == number] for key, value in features.items()}
            _record(readout, of_text, batch[local == number], masked[local == number])


def _record(readout: Readout, features: Features, pairs: Tensor, masked: Tensor) -> None:
    rows, positions = masked.nonzero(as_tuple=True)
    word_ids = readout.word_ids[positions]
    partners = pairs[rows].sum(dim=1) - word_ids
    alone = partners == word_ids
    readout.record_alone({key: value[alone] for key, value in features.items()}, positions[alone])
    readout.record_paired(features, positions, partners)
    readout.progress(masked.numel())
