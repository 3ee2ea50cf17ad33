"""The baseline: Perturbed Masking as first published, on the stock model."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch

from trees.encoder.alignment import Subwords


@torch.inference_mode()
def textbook_impact(encoder: Any, pieces: Subwords, mask_id: int) -> np.ndarray:
    """[words, words], from T batches of T sequences for a sentence of T pieces."""
    ids = torch.tensor(pieces.ids, device=encoder.device)
    owners = torch.tensor(pieces.owners, device=encoder.device)
    same_word = (owners[:, None] == owners) & (owners >= 0)
    rows = []
    for piece in range(len(ids)):
        batch = torch.where(same_word[piece] | same_word, mask_id, ids)
        states = encoder(input_ids=batch).last_hidden_state[:, piece]
        rows.append((states - states[piece]).norm(dim=1))
    by_piece = torch.stack(rows).cpu().numpy()
    words = [slice(start, end) for start, end in pairwise(pieces.bounds)]
    return np.array([[by_piece[row, column].mean() for column in words] for row in words])
