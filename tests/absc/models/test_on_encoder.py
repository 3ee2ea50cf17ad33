"""`vectors=bert vectors.fine_tune=true`."""

import pytest
import torch
import transformers
from safetensors.torch import load_file
from torch import nn

import absc
from absc import paths
from absc.config.compose import from_mapping
from absc.jobs.runner import create_job
from absc.models.base import View
from absc.models.batching import collate
from absc.models.on_encoder import OnEncoder
from absc.models.pwcn import Pwcn
from absc.testing import ModelContract
from absc.vectors.config import Contextual
from tests import tiny
from trees import InputError, LeftChain

TUNED = {"vectors": "bert", "vectors.fine_tune": True, "trees": "position", "logger": "csv"}
WORDS = ("the", "zyx", "was", "cold")
VIEW = View(WORDS, (1, 2), None, LeftChain().tree(WORDS))


class Mean(absc.Model):
    """An outside model, with its own name for the vectors."""

    is_hasty: bool = False

    def encode(self, view):
        return {"words": view.vectors[1:] if self.is_hasty else view.vectors}

    def network(self, width, classes):
        return MeanNetwork(width, classes)

    def word_weights(self, network, view):
        return view.vectors.norm(dim=1).softmax(0)


class MeanNetwork(nn.Linear):
    def forward(self, words, lengths):
        return super().forward(words.sum(dim=1) / lengths[:, None])


def on_encoder(head, encoder, layers=(-1,)):
    return OnEncoder.of(head, Contextual(name="bert", model=encoder, layers=list(layers)))


class TestOnEncoder(ModelContract):
    @pytest.fixture
    def model(self, encoders):
        return on_encoder(Pwcn(hidden=6), encoders["roberta"])

    # Its encoder is among the settings of the vectors, so the whole runs below test the saving.
    test_a_saved_model_predicts_the_same = None


def test_the_vectors_are_the_stock_models_and_training_drops_some_out(bert):
    model = on_encoder(Mean(), bert, layers=(1, 3))
    network, batch = model.network(16, 3), collate([model.encode(VIEW)])
    inputs = transformers.AutoTokenizer.from_pretrained(bert)(" ".join(WORDS), return_tensors="pt")
    stock = transformers.AutoModel.from_pretrained(bert)(**inputs, output_hidden_states=True)
    expected = sum(stock.hidden_states[layer][0, 2:5].mean(dim=0) for layer in (1, 3)) / 2
    assert not torch.equal(network(**batch), network(**batch))
    torch.testing.assert_close(network.eval().with_vectors(batch)["words"][0, 1], expected)


def test_the_head_has_its_own_rate(bert):
    model = on_encoder(Pwcn(hidden=6), bert)
    network = model.network(16, 3)
    assert model.learning_rates(network) == dict.fromkeys(network.output.parameters(), 1e-3)


def test_a_model_that_computes_from_its_vectors_too_early_is_told(bert):
    with pytest.raises(InputError, match="Mean.encode must pass view.vectors on unchanged"):
        on_encoder(Mean(is_hasty=True), bert).encode(VIEW)


def test_the_schedule_yields_to_what_the_user_gives():
    def config(**given):
        return create_job("train", from_mapping("train", TUNED | given), True).config

    tuned, named = config(), config(**{"fit.batch_size": 64, "trainer.max_epochs": 9})
    assert (tuned.fit.learning_rate, tuned.fit.batch_size, tuned.fit.warmup) == (3e-5, 32, 0.1)
    assert (named.fit.learning_rate, named.fit.batch_size, named.trainer.max_epochs) == (
        3e-5,
        64,
        9,
    )
    assert config(**{"vectors.fine_tune": False}).fit.learning_rate == 1e-3


@pytest.mark.parametrize("model", ["pwcn", "asgcn", "rgat", Mean])
def test_a_run_saves_predicts_explains_and_is_evaluated(model, tmp_path):
    encoder = tiny.save_learner(tmp_path / "start")
    own = {"model": {"_target_": model}} if model is Mean else {"model": model, "model.hidden": 8}
    settings = {"vectors.model": encoder, "impact.model": encoder, "fit.learning_rate": 3e-3}
    settings |= {"trainer.max_epochs": 1, "output_dir": tmp_path / "run"}
    run = absc.train(TUNED | own | settings)
    name = "encoder.layer.0.output.dense.weight"
    before = load_file(encoder / "model.safetensors")[f"bert.{name}"]
    assert not torch.equal(load_file(run.folder / "encoder/model.safetensors")[name], before)
    assert absc.report(run.folder).tables[0].rows[0].model.endswith("+start")

    encoder.rename(tmp_path / "gone")
    moved, trust = run.folder.rename(tmp_path / "moved"), model is Mean
    scored = absc.evaluate(moved, paths.BUNDLED / "demo/test.csv", trust_provider=trust)
    assert scored.scores == pytest.approx(run.scores)
    loaded = absc.load(moved, trust_provider=trust)
    opinion = loaded.predict("The soup was lovely.", "soup", explain=True)
    assert {each.word for each in opinion.evidence} == {"The", "was", "lovely", "."}
    assert any(each.effect for each in opinion.evidence)
    assert len(opinion.weights) == 5


def test_the_result_pins_the_encoders_commit(monkeypatch):
    monkeypatch.setattr("trees.encoder.checkpoint.Checkpoint.commit", "abc123")
    job = create_job("train", from_mapping("train", TUNED | {"vectors.model": "owner/x"}), True)
    assert job.config.commits() == {"vectors.revision": "abc123"}
