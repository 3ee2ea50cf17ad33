"""What every model must do."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from absc.corpora.document import Aspect, Document, examples_of
from absc.fitting.lightning import Split
from absc.models.batches import probabilities
from absc.models.model import Model, Texts
from absc.models.sources import Sources
from trees.providers.baselines import RandomTrees
from trees.tree import Sentences

_WIDTH, _LABELS = 12, ["negative", "neutral", "positive"]
_DOCUMENTS = [
    Document(
        "The fish pie was lovely, but the bread we got with it was stale.",
        (Aspect(4, 12, "positive"), Aspect(33, 38, "negative")),
    ),
    Document("Tea came at five.", (Aspect(0, 3, "neutral"),)),
    Document("Nice view", (Aspect(5, 9, "positive"),)),
    Document("Soup", (Aspect(0, 4, "neutral"),)),
]


class ModelContract:
    """Subclass it as `Test...`, with a pytest fixture `model` that returns your `absc.Model`."""

    def test_a_prediction_ignores_its_batch_mates(self, model: Model) -> None:
        network = _network(model)
        alone = torch.cat([_chances(model, network, [document]) for document in _DOCUMENTS])
        torch.testing.assert_close(_chances(model, network, _DOCUMENTS), alone, atol=1e-5, rtol=0)

    def test_a_sentence_of_one_word_gets_probabilities(self, model: Model) -> None:
        chances = _chances(model, _network(model), _DOCUMENTS[-1:])
        assert chances.shape == (1, len(_LABELS)), chances.shape
        assert chances.isfinite().all(), chances

    def test_gradients_reach_every_weight(self, model: Model) -> None:
        network, split = _network(model).train(), _split(model, _DOCUMENTS)
        inputs, targets, _ = split.batch(list(range(len(split.items))))
        model.loss(network, inputs, targets).backward()
        idle = [
            name
            for name, weight in network.named_parameters()
            if weight.requires_grad
            and (weight.grad is None or not weight.grad.any() or not weight.grad.isfinite().all())
        ]
        assert not idle, f"no finite gradient reaches {idle}"

    def test_a_saved_model_predicts_the_same(self, model: Model, tmp_path: Path) -> None:
        network = _network(model)
        for weight in network.parameters():  # As training would, so that no weight loads by luck.
            weight.data += 0.05 * torch.randn_like(weight)
        changed = {key: path and str(path) for key, path in model.save(network, tmp_path).items()}
        reopened = type(model).read(model.model_dump(by_alias=True) | changed)
        fresh = _network(reopened, seed=1)
        reopened.load(fresh, tmp_path)
        expected = _chances(model, network, _DOCUMENTS)
        torch.testing.assert_close(_chances(reopened, fresh, _DOCUMENTS), expected)


class _RandomVectors:
    size, fingerprint = _WIDTH, "random"

    def embed(self, sentences: Sentences) -> list[Tensor]:
        seeded = (torch.Generator().manual_seed(len(" ".join(words))) for words in sentences)
        return [
            torch.randn(len(words), _WIDTH, generator=generator)
            for words, generator in zip(sentences, seeded, strict=True)
        ]

    embed_corpus = embed


def _network(model: Model, seed: int = 0) -> nn.Module:
    torch.manual_seed(seed)
    return model.network(_WIDTH * ("vectors" in model.needs() | model.takes()), len(_LABELS))


def _split(model: Model, documents: Sequence[Document]) -> Split:
    uses, texts = model.needs() | model.takes(), Texts(examples_of(documents), documents)
    vectors = _RandomVectors() if "vectors" in uses else None
    sources = Sources(vectors, RandomTrees() if "trees" in uses else None)
    return Split.of(model.prepare([texts], sources, False)[0], texts, _LABELS)


def _chances(model: Model, network: nn.Module, documents: Sequence[Document]) -> Tensor:
    return probabilities(network, _split(model, documents).encoded.samples)
