"""Impact, training and prediction on a GPU, each compared with the CPU.

These tests use no fixture of tests/conftest.py, so a machine without the development tools can run
them as `pytest --confcutdir tests/gpu tests/gpu`.
"""

from contextlib import contextmanager

import numpy as np
import pytest
import torch

import absc
from absc import paths
from absc.data.reading import SentimentFile
from tests import tiny
from trees import AttentionTrees
from trees.impact.masking import PerturbedMasking
from trees.impact.methods import METHODS

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU"),
]

GPU = "cuda"
TEST_FILE = paths.BUNDLED / "demo" / "test.csv"
# The first two have one length, and so share a batch on a GPU.
SENTENCES = [
    ["the", "soup", "was", "cold", "but", "the", "staff", "were", "friendly", "."],
    ["the", "staff", "were", "cold", "but", "the", "soup", "was", "friendly", "."],
    ["great", "pizzazz", "!"],
]


@contextmanager
def using_the_gpu():
    """Fails unless the block allocates memory on the GPU."""
    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    yield
    assert torch.cuda.memory_stats().get("allocation.all.allocated", 0) > before


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ABSC_CACHE_DIR", str(folder / "cache"))
        yield folder


@pytest.fixture(scope="module")
def train(folder):
    """Trains without dropout, whose random numbers differ between devices. Returns the folder."""
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    encoder = tiny.save(
        "bert", folder / "learner", initializer_range=0.05, hidden_size=32, **no_dropout
    )
    small = {"trees": "position", "model.hidden": 16, "fit.learning_rate": 0.01}
    small |= {"impact.model": encoder, "vectors.model": encoder, "trainer.max_epochs": 3}
    span = {"model.encoder": encoder, "fit.learning_rate": 3e-3, "trainer.max_epochs": 4}
    variants = {
        "tuned": {"vectors": "bert", "vectors.fine_tune": True, "fit.learning_rate": 3e-3},
        "graph": {"trees": "ensemble", "trees.sources": ["position", "content_control"]},
        "per_aspect": {"fit.per_aspect": True},
    }

    def run(model, device, seed=0, precision="32-true"):
        settings = {
            "model": model.partition("+")[0],
            **(span if model == "span" else small),
            **variants.get(model.partition("+")[2], {}),
            "model.dropout": 0.0,
            "+trainer.precision": precision,
            "trainer.accelerator": device,
            "seed": seed,
            "logger": "csv",
            "output_dir": folder / f"{model}-{device}-{seed}-{precision}",
        }
        return absc.train(settings).folder

    return run


def matrices(encoder, device, **settings):
    masking = PerturbedMasking(encoder, device=device, **settings)
    texts, readings = list(map(masking.checkpoint.align, SENTENCES)), [masking.reading]
    measured = {}
    for group in masking.groups(texts, readings):
        measured |= zip(group, masking.measure_group(group, readings), strict=True)
    return np.concatenate([measured[text][masking.reading].ravel() for text in texts])


def probabilities(run, device="cpu"):
    opinions = absc.load(run, device=device).predict_file(TEST_FILE)
    return np.array([list(opinion.probabilities.values()) for opinion in opinions])


@pytest.mark.parametrize("kind", ["bert", "roberta"])
@pytest.mark.parametrize("method", METHODS)
def test_impact_equals_the_cpus(folder, kind, method):
    encoder = tiny.save(kind, folder / f"{kind}-{method}")
    with using_the_gpu():
        measured = matrices(encoder, GPU, method=method)
    np.testing.assert_allclose(measured, matrices(encoder, "cpu", method=method), 1e-3, 1e-3)


@pytest.mark.parametrize(("kind", "metric"), [("bert", "logit"), ("distilbert", "dist")])
def test_another_metric_or_architecture_equals_the_cpus(folder, kind, metric):
    encoder = tiny.save(kind, folder / f"{kind}-{metric}")
    with using_the_gpu():
        measured = matrices(encoder, GPU, metric=metric)
    np.testing.assert_allclose(measured, matrices(encoder, "cpu", metric=metric), 1e-3, 1e-3)


@pytest.mark.parametrize("method", ["exact", "fast"])
def test_impact_in_bfloat16_follows_the_cpus_float32(folder, method):
    encoder = tiny.save("bert", folder / f"rounded-{method}")
    with using_the_gpu():
        measured = matrices(encoder, GPU, method=method, precision="bfloat16")
    assert np.corrcoef(measured, matrices(encoder, "cpu", method=method))[0, 1] > 0.99


@pytest.mark.parametrize(
    ("model", "precision"),
    [
        *((model, "32-true") for model in ("pwcn", "pwcn+per_aspect", "asgcn", "asgcn+graph")),
        *((m, p) for m in ("span", "pwcn+tuned") for p in ("32-true", "bf16-mixed")),
    ],
)
def test_training_ends_far_nearer_to_the_cpus_model_than_another_seed_does(train, model, precision):
    """PWCN and ASGCN train with the weight average, which is on by default."""
    with using_the_gpu():
        run = train(model, GPU, precision=precision)
    expected = probabilities(train(model, "cpu"))
    gap = abs(probabilities(run) - expected).mean()
    other_seed = abs(probabilities(train(model, "cpu", seed=1)) - expected).mean()
    assert gap < other_seed / (5 if precision == "32-true" else 2)


@pytest.mark.parametrize("model", ["pwcn", "asgcn", "rgat", "span", "asgcn+tuned", "pwcn+graph"])
def test_prediction_equals_the_cpus(train, model):
    run = train(model, "cpu")
    with using_the_gpu():
        predicted = probabilities(run, GPU)
    # cuDNN rounds the products of LSTMs and convolutions to TF32.
    np.testing.assert_allclose(predicted, probabilities(run), atol=5e-3)


@pytest.mark.parametrize("kind", ["bert", "gpt2"])
def test_attention_equals_the_cpus(folder, kind):
    model = tiny.save_causal(folder / kind) if kind == "gpt2" else tiny.save(kind, folder / kind)

    def weights(device):
        by_head = AttentionTrees(model, graph=True, device=device).parse_by_head(SENTENCES)
        return np.concatenate([g.weights.ravel() for graphs in by_head.values() for g in graphs])

    with using_the_gpu():
        measured = weights(GPU)
    np.testing.assert_allclose(measured, weights("cpu"), atol=1e-3)


def test_extraction_equals_the_cpus(train):
    run, texts = (
        train("span", "cpu"),
        [document.text for document in SentimentFile(TEST_FILE).documents()],
    )

    def extracted(device):
        model = absc.load(run, device=device, any_language=True)
        return [(text, o.start, o.end, o.label) for text in texts for o in model.extract(text)]

    with using_the_gpu():
        opinions = extracted(GPU)
    assert opinions
    assert opinions == extracted("cpu")
