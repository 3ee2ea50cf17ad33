import numpy as np
import pytest
import torch

from trees import InputError, PerturbedMasking
from trees.encoder import kernels
from trees.encoder.precision import gains_from_bfloat16
from trees.impact import masking

WORDS = ["The", "soup", "was", "great", ",", "but", "the", "staff", "was", "rude", "."]


@pytest.mark.parametrize("kind", ["bert", "roberta"])
@pytest.mark.parametrize("method", ["exact", "fast"])
@pytest.mark.parametrize(("precision", "least"), [("bfloat16", 0.995), ("int8", 0.95)])
def test_a_lower_precision_follows_float32(encoders, kind, method, precision, least):
    full = PerturbedMasking(encoders[kind], method).impact(WORDS)
    lower = PerturbedMasking(encoders[kind], method, precision=precision).impact(WORDS)
    assert lower.dtype == np.float32
    assert abs(lower - full).max() > 1e-3
    assert np.corrcoef(lower.ravel(), full.ravel())[0, 1] > least


def test_int8_depends_on_no_earlier_text_and_no_batch(bert):
    first, second = (PerturbedMasking(bert, precision="int8") for _ in range(2))
    second.impact(["zyx", "!", "qq"])
    second.memory = 1
    np.testing.assert_allclose(second.impact(WORDS), first.impact(WORDS), atol=1e-5)


def test_emulated_bfloat16_is_the_native_one(bert, monkeypatch):
    found = []
    for kernel in (kernels.emulated, kernels.portable):
        monkeypatch.setattr(kernels, "choose", lambda *_, kernel=kernel: kernel)
        found.append(PerturbedMasking(bert, precision="bfloat16").impact(WORDS))
    np.testing.assert_allclose(*found, atol=0.02 * found[0].max())


@pytest.mark.parametrize(("precision", "flag"), [("bfloat16", "avx512_bf16"), ("int8", "avx2")])
def test_a_processor_that_gains_nothing_is_named_first(bert, monkeypatch, precision, flag):
    said = []
    monkeypatch.setattr(masking.log, "warning", said.append)
    monkeypatch.setattr(kernels, "choose", lambda *_: kernels.emulated)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    for has_it in (True, False):
        monkeypatch.setattr(torch.cpu, "get_capabilities", {flag: has_it}.copy)
        lower = PerturbedMasking(bert, precision=precision, device="cpu")
        lower.encoder([lower.reading])
        assert ["slower than float32" in text for text in said] == ([] if has_it else [True])


@pytest.mark.parametrize("has_onednn", [True, False])
def test_bfloat16_needs_onednn_as_well_as_the_instructions(monkeypatch, has_onednn):
    monkeypatch.setattr(torch.cpu, "get_capabilities", {"bf16": True}.copy)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: has_onednn)
    assert gains_from_bfloat16("cpu") == has_onednn


def test_wrong_precisions(encoders):
    with pytest.raises(InputError, match="float32, bfloat16, int8; got 'int4'"):
        PerturbedMasking(encoders["bert"], precision="int4")
    with pytest.raises(InputError, match="not a BERT or RoBERTa model; use impact.precision=fl"):
        PerturbedMasking(encoders["distilbert"], precision="int8")
