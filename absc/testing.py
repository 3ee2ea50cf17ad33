"""The contracts of tree sources and of models, as tests that their authors can inherit."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from absc.corpora.corpus import Split
from absc.document import Document, Opinion
from absc.models.base import Model
from absc.models.batching import classify
from absc.models.dataset import Dataset, batches
from absc.models.on_encoder import OnEncoder
from absc.models.sources import Sources
from absc.vectors.embeddings import StaticVectors
from trees.providers.baselines import RandomTrees
from trees.tree import AspectTreeProvider, Graph, Sentences, Span, Structure, Tree, TreeProvider

SENTENCES = [
    ("The", "soup", "was", "cold", "."),
    ("Wow",),
    ("Good", ".", "Bad", "!", "We", "left", "."),
    ("[MASK]", "👍", "\u200b", "New York", "$T$"),
    ("it", "is", "so"),
    ("!", "?"),
]
_Pairs = list[tuple[Sequence[str], Span]]
_WIDTH, _LABELS = 12, ["negative", "neutral", "positive"]
_DOCUMENTS = [
    Document(
        "The fish pie was lovely, but the bread we got with it was stale.",
        (Opinion(4, 12, "positive"), Opinion(33, 38, "negative")),
    ),
    Document("Tea came at five.", (Opinion(0, 3, "neutral"),)),
    Document("Nice view", (Opinion(5, 9, "positive"),)),
    Document("Soup", (Opinion(0, 4, "neutral"),)),
]


class ProviderContract:
    """Subclass it as `Test...`, with a pytest fixture `provider`.

    It tests `parse`, `parse_around` or both, whichever the provider has.
    """

    sentences = SENTENCES

    def test_every_sentence_gets_a_tree_over_its_own_words(self, provider: object) -> None:
        for parse, pairs in _methods(provider, self.sentences):
            shapes = [(type(tree) in (Tree, Graph), len(tree)) for tree in parse(pairs)]
            assert shapes == [(True, len(words)) for words, _ in pairs], shapes

    def test_a_word_alone_is_the_root(self, provider: object) -> None:
        for parse, pairs in _methods(provider, [("Wow",)]):
            assert [tree.distances((0, 1)) for tree in parse(pairs)] == [[0]]

    def test_no_sentence_gives_no_tree(self, provider: object) -> None:
        for parse, pairs in _methods(provider, []):
            assert parse(pairs) == []

    def test_a_tree_ignores_its_batch_mates(self, provider: object) -> None:
        for parse, pairs in _methods(provider, self.sentences):
            together = parse(pairs)
            assert _are_alike(parse(pairs[::-1])[::-1], together), "order matters"
            alone = [parse([(list(words), aspect)])[0] for words, aspect in pairs]
            assert _are_alike(alone, together), "a sentence alone gets another tree"


class ModelContract:
    """Subclass it as `Test...`, with a pytest fixture `model` that returns your `absc.Model`."""

    def test_a_prediction_ignores_its_batch_mates(self, model: Model) -> None:
        network = _network(model)
        alone = torch.cat([_probabilities(model, network, [document]) for document in _DOCUMENTS])
        torch.testing.assert_close(
            _probabilities(model, network, _DOCUMENTS), alone, atol=1e-5, rtol=0
        )

    def test_a_sentence_that_is_read_once_gives_each_aspect_its_own_result(
        self, model: Model
    ) -> None:
        network, encoded = _network(model), _dataset(model, _DOCUMENTS).encoded
        expected = classify(network, encoded.per_aspect().samples)
        torch.testing.assert_close(classify(network, encoded.samples), expected, atol=1e-5, rtol=0)

    def test_a_sentence_of_one_word_gets_probabilities(self, model: Model) -> None:
        probabilities = _probabilities(model, _network(model), _DOCUMENTS[-1:])
        assert probabilities.shape == (1, len(_LABELS)), probabilities.shape
        assert probabilities.isfinite().all(), probabilities

    def test_gradients_reach_every_weight(self, model: Model) -> None:
        network = _network(model).train()
        inputs, targets, _ = next(batches(_dataset(model, _DOCUMENTS).rows, size=100))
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
        fresh = reopened.load(_width(model), len(_LABELS), tmp_path)
        expected = _probabilities(model, network, _DOCUMENTS)
        torch.testing.assert_close(_probabilities(reopened, fresh, _DOCUMENTS), expected)


def _are_alike(first: list[Structure], second: list[Structure]) -> bool:
    """Trees must be equal, and a graph's weights may differ by rounding."""
    return all(
        np.allclose(a.weights, b.weights, atol=1e-4) if isinstance(a, Graph) else a == b
        for a, b in zip(first, second, strict=True)
    )


def _methods(
    provider: Any, sentences: Sentences
) -> Iterator[tuple[Callable[[_Pairs], list[Structure]], _Pairs]]:
    """Each of the provider's methods, with the pairs of a sentence and an aspect to try it on."""

    def parse(pairs: _Pairs) -> list[Structure]:
        return list(provider.parse([words for words, _ in pairs]))

    def parse_around(pairs: _Pairs) -> list[Structure]:
        return list(provider.parse_around([w for w, _ in pairs], [aspect for _, aspect in pairs]))

    if isinstance(provider, TreeProvider) or not isinstance(provider, AspectTreeProvider):
        yield parse, [(words, (0, 1)) for words in sentences]
    if isinstance(provider, AspectTreeProvider):
        # The first word, the last word, and the whole sentence.
        aspects = ({(0, 1), (len(words) - 1, len(words)), (0, len(words))} for words in sentences)
        spans = zip(sentences, aspects, strict=True)
        yield parse_around, [(words, aspect) for words, group in spans for aspect in sorted(group)]


class _RandomVectors(StaticVectors):
    size, fingerprint = _WIDTH, "random"

    def lookup(self, words: Sequence[str]) -> dict[str, Tensor]:
        seeded = {word: torch.Generator().manual_seed(zlib.crc32(word.encode())) for word in words}
        return {word: torch.randn(_WIDTH, generator=seeded[word]) for word in words}


def _width(model: Model) -> int:
    if isinstance(model, OnEncoder):
        return model.states.width
    return _WIDTH if "vectors" in model.needs() | model.takes() else 0


def _network(model: Model) -> nn.Module:
    torch.manual_seed(0)
    return model.network(_width(model), len(_LABELS))


def _dataset(model: Model, documents: Sequence[Document]) -> Dataset:
    uses, split = model.needs() | model.takes(), Split.of(documents)
    vectors = _RandomVectors() if "vectors" in uses else None
    sources = Sources(vectors, RandomTrees() if "trees" in uses else None)
    return Dataset(split, model.prepare([split], sources, False)[0], _LABELS)


def _probabilities(model: Model, network: nn.Module, documents: Sequence[Document]) -> Tensor:
    return classify(network, _dataset(model, documents).encoded.samples)
