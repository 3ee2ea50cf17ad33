import pytest
import torch

from trees import CachedImpact, PerturbedMasking
from trees.impact import forecast


@pytest.fixture
def warning(monkeypatch, tmp_path):
    """What a job of 171 passes of 20 pieces is told, at 6 seconds a piece."""
    said = []
    monkeypatch.setattr(forecast, "_WORTH_TIMING_PIECES", 0)
    monkeypatch.setattr(CachedImpact, "_compute", lambda *_: None)
    monkeypatch.setattr(forecast, "seconds_per_piece", lambda *_: 6.0)
    monkeypatch.setattr(forecast.log, "warning", lambda text, *values: said.append(text % values))

    def run(model, spans=False, size=18):
        impact = CachedImpact(PerturbedMasking(model), tmp_path, spans=spans)
        impact.fill(impact.align([["a"] * size]), [impact.reading])
        return said.pop()

    return run


def test_a_long_job_names_the_faster_choices(bert, warning, monkeypatch):
    shares = {"impact.precision=int8": 0.5, "impact.precision=bfloat16": 0.95}
    monkeypatch.setattr(forecast, "_precision_shares", lambda *_: shares)
    said = warning(bert)
    assert "about 5.7 hours" in said
    assert "impact=fast, 60 min" in said  # As 30 passes.
    assert "impact.precision=int8, 2.9 hours; impact=fast impact.precision=int8, 30 min." in said
    assert "bfloat16" not in said
    assert "impact=" not in warning(bert, spans=True)


def test_long_texts_are_pointed_to_by_sentence(bert, warning):
    assert "by_sentence" not in warning(bert)
    assert "by_sentence=true" in warning(bert, size=51)


def test_no_choice_is_named_that_the_encoder_cannot_take(encoders, warning):
    assert warning(encoders["distilbert"]).endswith("An interrupted run resumes.")


def test_only_precisions_that_suit_the_processor_are_timed(bert, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", {"avx2": True}.copy)
    masking = PerturbedMasking(bert, device="cpu")
    assert forecast.seconds_per_piece(masking, [masking.reading]) > 0
    assert list(forecast._precision_shares(masking, [masking.reading])) == ["impact.precision=int8"]
    masking.encoder([masking.reading])._config.hidden_act = "silu"
    assert forecast._precision_shares(masking, [masking.reading]) == {}
