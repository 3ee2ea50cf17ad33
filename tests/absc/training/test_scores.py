import pytest
import torch

from absc.metrics import classification_scores
from absc.models.lstm import Lstm, LstmNetwork
from absc.models.pwcn import PwcnNetwork
from absc.training.classifier import Classifier


@pytest.mark.parametrize("occurring", [1, 2, 4])
def test_torchmetrics_gives_the_scores_of_the_paths_without_torch(occurring):
    """Some of the four classes may never occur, and must then not count in macro-F1."""
    module = Classifier(Lstm(), LstmNetwork(2, 4, 2, 0), 4, None, seed=0)
    for seed in range(10):
        generator = torch.Generator().manual_seed(seed)
        predicted, gold = torch.randint(occurring, (2, 1 + 3 * seed), generator=generator)
        expected = classification_scores(predicted, gold)
        assert module.test_scores("a", predicted, gold) == pytest.approx(expected, abs=1e-12)


def test_validation_over_many_batches_scores_as_a_test_on_the_same_file_does(train):
    result = train("trees=position", "data.dev=demo/test.csv", "fit.batch_size=16")
    expected = classification_scores(*map(result["predictions"].get, ("predicted", "gold")))
    assert result["details"]["validation"] == pytest.approx(expected, abs=1e-12)
    assert result["scores"] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("setting", "is_shared"),
    [("protocol=heldout", True), ("protocol=paper", False), ("fit.per_aspect=true", False)],
)
def test_only_the_published_batches_repeat_a_sentence(train, monkeypatch, setting, is_shared):
    forward, sizes = PwcnNetwork.forward, []

    def counting(self, vectors, weights, **others):
        sizes.append((len(vectors), len(weights)))
        return forward(self, vectors, weights, **others)

    monkeypatch.setattr(PwcnNetwork, "forward", counting)
    train("trees=position", "trainer.max_epochs=1", setting)
    assert any(sentences < aspects for sentences, aspects in sizes) == is_shared
