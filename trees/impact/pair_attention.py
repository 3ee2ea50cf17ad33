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
    """Two sets of shifts of the states, [units, length, width] -> [first, second, length].

    What two masks do alike happens only once. The gain is 1 for unrelated shifts, and falls to
    1/2 for equal ones.
    """
    overlap = torch.einsum("ilw,jlw->ijl", first, second).clamp_(min=0)
    total = first.norm(dim=-1).square()[:, None] + second.norm(dim=-1).square()
    return 1 - overlap / total.clamp_(min=torch.finfo(total.dtype).tiny)


def hidden_keys(own: Tensor, other: Tensor, partners: Tensor, owners: Tensor) -> Tensor:
    """[partners, 1, pieces, keys]: the keys that each query of `attend` must not see.

    Each argument lists units: of the querying pieces, of the partners' pieces, the partners
    themselves, and of every position.
    """
    unit, partner = torch.broadcast_tensors(own[:, None], partners[:, None, None])
    superposed = (owners == unit) | (owners == partner)
    return torch.cat([superposed, own != unit, other != partner], dim=-1)[:, None]


def attend(
    *,
    queries: Tensor,
    background: Tensor,
    partner_shift: Tensor,
    own_shift: Tensor,
    gains: Tensor,
    own_fresh: Tensor,
    partner_fresh: Tensor,
    hidden: Tensor,
) -> Tensor:
    """Attention for every piece of a unit i with every partner j; [partners, pieces, width].

    A leading axis of 2 holds keys and values.

    queries:       [partners, heads, pieces, size]
    background:    [2, heads, length, size], K̄
    partner_shift: [2, partners, heads, length, size], ΔK_j
    own_shift:     [2, pieces, heads, length, size], ΔK_i
    gains:         [partners, 1, pieces, length]
    own_fresh:     [2, partners, heads, pieces, size], i's pieces within the pair
    partner_fresh: [2, pieces, heads, partners' pieces, size], j's pieces within the pair
    """
    queries = queries.contiguous()
    by_piece = queries.transpose(0, 2).contiguous()
    shifted = (queries @ partner_shift[0].mT).add_((by_piece @ own_shift[0].mT).transpose(0, 2))
    parts = [
        shifted.mul_(gains).add_(torch.einsum("jhps,hls->jhpl", queries, background[0])),
        queries @ own_fresh[0].mT,
        (by_piece @ partner_fresh[0].mT).transpose(0, 2),
    ]
    attention = torch.cat(parts, dim=-1).masked_fill_(hidden, -math.inf).softmax(dim=-1)
    elsewhere, to_own, to_partner = attention.split([part.shape[-1] for part in parts], dim=-1)
    to_shifts = elsewhere * gains

    context = (to_shifts @ partner_shift[1]).add_(to_own @ own_fresh[1])
    context += torch.einsum("jhpl,hls->jhps", elsewhere, background[1])
    context += (to_shifts.transpose(0, 2) @ own_shift[1]).transpose(0, 2)
    context += (to_partner.transpose(0, 2) @ partner_fresh[1]).transpose(0, 2)
    return context.transpose(1, 2).flatten(2)
