"""The baseline: Perturbed Masking as first published, on transformers' own model."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch

from trees.encoder.alignment import Subwords


@torch.inference_mode()
def textbook_impact(encoder: Any, subwords: Subwords, mask_id: int) -> np.ndarray:
    """Compute impact from T batches of T sequences, for a sentence of T subwords.

    Args:
        encoder: A bare encoder of transformers.
        subwords: The tokenised sentence.
        mask_id: The id of the mask token.

    Returns:
        The impact matrix, [words, words].
    """
    ids = torch.tensor(subwords.ids, device=encoder.device)
    word_ids = torch.tensor(subwords.word_ids, device=encoder.device)
    same_word = (word_ids[:, None] == word_ids) & (word_ids >= 0)
    rows = []
    for subword in range(len(ids)):
        batch = torch.where(same_word[subword] | same_word, mask_id, ids)
        states = encoder(input_ids=batch).last_hidden_state[:, subword]
        rows.append((states - states[subword]).norm(dim=1))
    by_subword = torch.stack(rows).cpu().numpy()
    words = [slice(start, end) for start, end in pairwise(subwords.bounds)]
    return np.array([[by_subword[row, column].mean() for column in words] for row in words])
