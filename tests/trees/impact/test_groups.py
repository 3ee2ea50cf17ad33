"""The GPU's way of filling a batch from several texts, run on the CPU."""

import numpy as np
import pytest

from trees import PerturbedMasking

# Each has eight subwords under every tiny tokenizer.
TEXTS = [list("abcdefgh"), ["q", "zz", "xqzxq"], ["zqzqzqzq"], ["zx", *"uvwxyz"], ["zxzx", "qqqq"]]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("bert", {"metric": "prob"}),
        ("bert", {"precision": "int8"}),
        ("roberta", {}),
        ("roberta", {"method": "fast", "refine": 1}),
        ("roberta", {"method": "refined", "refine": 1}),
        ("distilbert", {"metric": "logit"}),
    ],
)
@pytest.mark.parametrize("passes_per_batch", [4, 99])
def test_a_matrix_does_not_depend_on_its_batch_mates(encoders, kind, options, passes_per_batch):
    masking = PerturbedMasking(encoders[kind], **options)
    alone = [masking.impact(words) for words in TEXTS]
    masking.memory = (
        passes_per_batch * 10 * masking.encoder([masking.reading]).bytes_per_subword(10)
    )
    together = masking.measure_group(list(map(masking.checkpoint.align, TEXTS)), [masking.reading])
    for expected, found in zip(alone, together, strict=True):
        np.testing.assert_allclose(found[masking.reading], expected, atol=1e-4)


def test_a_group_is_one_full_batch_of_one_length(bert, monkeypatch):
    masking = PerturbedMasking(bert, device="cpu")
    texts = [masking.checkpoint.align([letter] * n) for letter in "abcde" for n in (4, 12)]
    readings, sizes = [masking.reading], []
    assert masking.groups(texts, readings) == [[text] for text in texts]

    encoder = masking.encoder(readings)
    masking.shares_batches, masking.memory = True, 35 * 6 * encoder.bytes_per_subword(6)
    groups = masking.groups(texts, readings)  # Four words make 10 passes, and twelve make 78.
    assert [group for group in groups if len(group) > 1] == [texts[:6:2], texts[6::2]]
    assert [group[0] for group in groups if len(group) == 1] == texts[1::2]
    read = encoder.read
    monkeypatch.setattr(encoder, "read", lambda *given: sizes.append(len(given[2])) or read(*given))
    masking.measure_group(groups[0], readings)
    assert sizes == [30]
