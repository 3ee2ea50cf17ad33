"""Attention under two masks, from the passes with one.

With units i and j masked, the keys at any other position are taken to be K̄ + g (ΔK_i + ΔK_j), and
the values likewise. K̄ is a background, ΔK_i is how far masking i alone moves the keys from it, and
g is the `gain`. Scores and outputs split into one term for each of the three, so no pair's keys are
ever built.
"""

import math

import torch
from torch import Tensor


def gain(first: Tensor, second: Tensor) -> Tensor:
    """Compute the weight of the sum of two masks' shifts.

    What two masks do alike happens only once. The gain is 1 for unrelated shifts, and falls to
    1/2 for equal ones.

    Args:
        first: How far each of some masks moves the states, [units, length, width].
        second: The same for other masks.

    Returns:
        [first's units, second's units, length].
    """
    overlap = torch.einsum("ilw,jlw->ijl", first, second).clamp_(min=0)
    total = first.norm(dim=-1).square()[:, None] + second.norm(dim=-1).square()
    return 1 - overlap / total.clamp_(min=torch.finfo(total.dtype).tiny)


def hidden_keys(
    query_units: Tensor, partner_units: Tensor, partners: Tensor, word_ids: Tensor
) -> Tensor:
    """Build the mask of the keys that each query of `attend` must not see.

    Args:
        query_units: The unit of each querying subword.
        partner_units: The unit of each of the partners' subwords.
        partners: The partner units.
        word_ids: The unit at every position of the text.

    Returns:
        [partners, 1, subwords, keys].
    """
    unit, partner = torch.broadcast_tensors(query_units[:, None], partners[:, None, None])
    superposed = (word_ids == unit) | (word_ids == partner)
    return torch.cat([superposed, query_units != unit, partner_units != partner], dim=-1)[:, None]


def attend(
    *,
    queries: Tensor,
    background: Tensor,
    partner_shift: Tensor,
    unit_shift: Tensor,
    gains: Tensor,
    unit_projected: Tensor,
    partner_projected: Tensor,
    hidden: Tensor,
) -> Tensor:
    """Compute attention for every subword of a unit i, with every partner j masked too.

    A leading axis of 2 holds keys and values.

    Args:
        queries: [partners, heads, subwords, size].
        background: K̄, [2, heads, length, size].
        partner_shift: ΔK_j, [2, partners, heads, length, size].
        unit_shift: ΔK_i, [2, subwords, heads, length, size].
        gains: g, [partners, 1, subwords, length].
        unit_projected: i's subwords within the pair, [2, partners, heads, subwords, size].
        partner_projected: j's subwords within the pair,
            [2, subwords, heads, partners' subwords, size].
        hidden: The result of `hidden_keys`.

    Returns:
        The attention's output, [partners, subwords, width].
    """
    queries = queries.contiguous()
    by_subword = queries.transpose(0, 2).contiguous()
    shifted = (queries @ partner_shift[0].mT).add_((by_subword @ unit_shift[0].mT).transpose(0, 2))
    parts = [
        shifted.mul_(gains).add_(torch.einsum("jhps,hls->jhpl", queries, background[0])),
        queries @ unit_projected[0].mT,
        (by_subword @ partner_projected[0].mT).transpose(0, 2),
    ]
    attention = torch.cat(parts, dim=-1).masked_fill_(hidden, -math.inf).softmax(dim=-1)
    elsewhere, to_unit, to_partner = attention.split([part.shape[-1] for part in parts], dim=-1)
    to_shifts = elsewhere * gains

    context = (to_shifts @ partner_shift[1]).add_(to_unit @ unit_projected[1])
    context += torch.einsum("jhpl,hls->jhps", elsewhere, background[1])
    context += (to_shifts.transpose(0, 2) @ unit_shift[1]).transpose(0, 2)
    context += (to_partner.transpose(0, 2) @ partner_projected[1]).transpose(0, 2)
    return context.transpose(1, 2).flatten(2)
