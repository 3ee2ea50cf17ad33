import numpy as np
import pytest

from trees import PerturbedMasking

pytestmark = pytest.mark.real


@pytest.mark.parametrize("model", ["google-bert/bert-base-uncased", "FacebookAI/roberta-base"])
def test_int8_follows_float32_despite_a_trained_encoders_outliers(model):
    words = ["Our", "fajitas", "arrived", "cold", "again", "."]
    full, lower = (
        PerturbedMasking(model, precision=precision, device="cpu").impact(words)
        for precision in ("float32", "int8")
    )
    apart = ~np.eye(len(words), dtype=bool)
    assert np.corrcoef(full[apart], lower[apart])[0, 1] > 0.99
