import pytest
import torch
from torch import nn

from trees.encoder.bilstm import lstm_states


def test_an_lstm_under_bfloat16_autocast_stays_near_the_stock_one():
    torch.manual_seed(0)
    lstm, vectors = nn.LSTM(8, 4, batch_first=True), torch.randn(2, 5, 8)
    with torch.autocast("cpu", torch.bfloat16):
        states = lstm_states(lstm, vectors)
    torch.testing.assert_close(states.float(), lstm(vectors)[0], atol=0.02, rtol=0)


@pytest.mark.parametrize("model", ["lstm", "pwcn", "asgcn", "rgat"])
def test_recurrent_models_train_in_bfloat16_on_any_processor(train, model):
    trees = [] if model == "lstm" else ["trees=position"]
    job = [f"model={model}", *trees, "trainer.max_epochs=1"]
    full = train(*job, folder="full")["scores"]
    half = train(*job, "++trainer.precision=bf16-mixed", folder="half")["scores"]
    assert half["accuracy"] == pytest.approx(full["accuracy"], abs=0.15)
