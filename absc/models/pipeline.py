"""From examples to a network's inputs, by one recipe for training and for prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from absc.config.settings import Settings, call, uses_trees, uses_vectors
from absc.config.sources import build_provider, open_encoder, provider_fingerprint
from absc.corpora.cutting import Cutter
from absc.corpora.example import Example
from absc.models.batches import Item
from absc.models.networks import LSTM, PWCN, PairClassifier
from absc.models.proximity import proximity_weights, uniform_weights
from absc.vectors.contextual import BertFeatures
from absc.vectors.static import SpacyVectors, WordpieceVectors
from absc.vectors.text_table import FileVectors, glove_vectors
from trees.errors import InputError, require_choice, require_integer, require_share
from trees.tree import Tree, TreeProvider, checked_parse

_VECTORS: dict[str, Callable[..., Any]] = {
    "wordpiece": WordpieceVectors,
    "glove": glove_vectors,
    "spacy": SpacyVectors,
    "file": FileVectors,
    "bert": BertFeatures,
}


@dataclass(frozen=True)
class Encoded:
    items: list[Item]
    trees: list[Tree] | None


def recipe_of(config: Settings) -> Settings:
    """The part of a training job's settings that prediction needs too."""
    recipe = {"model": config["model"], "max_words": config["max_words"]}
    if uses_vectors(config):
        # Every provider gets text cut to the impact encoder's window, to keep them comparable.
        recipe |= {"vectors": config["vectors"], "window": {"model": config["impact"]["model"]}}
    return recipe | ({"trees": config["trees"]} if uses_trees(config) else {})


class Pipeline:
    def __init__(self, recipe: Settings, trust_provider: bool = True) -> None:
        self.recipe = recipe
        self._model = dict(recipe["model"])
        self._name = self._model.pop("name")
        require_choice("model.name", self._name, ("pwcn", "lstm", "bert"))
        require_integer("model.hidden", self._model.get("hidden", 1), least=1)
        require_share("model.dropout", self._model.get("dropout", 0))
        self.fingerprints: dict[str, str | None] = {}
        self.provider = None
        if "trees" in recipe:
            self.provider = build_provider(recipe["trees"], trust=trust_provider)
            if not isinstance(self.provider, TreeProvider):
                name = type(self.provider).__name__
                raise InputError(f"{name} has no parse method, so PWCN cannot use it as trees.")
            self.fingerprints["trees"] = provider_fingerprint(self.provider)

        if self._name == "bert":
            self.checkpoint = open_encoder(self._model.pop("encoder"))
            self.cutter = Cutter(recipe["max_words"], pair_encoder=self.checkpoint)
            self.fingerprints["encoder"] = self.checkpoint.fingerprint
            return
        options = dict(recipe["vectors"])
        kind = options.pop("name")
        require_choice("vectors.name", kind, _VECTORS)
        self._vectors = call(_VECTORS[kind], "vectors", options)
        self.fingerprints["vectors"] = self._vectors.fingerprint
        windows = [recipe["window"]["model"], *([options["model"]] if kind == "bert" else [])]
        self.cutter = Cutter(recipe["max_words"], list(map(open_encoder, dict.fromkeys(windows))))

    def build_network(self, classes: int) -> nn.Module:
        options = dict(self._model)
        if self._name == "bert":
            encoder = self.checkpoint.load_encoder()
            return call(PairClassifier, "model", options, encoder=encoder, classes=classes)
        if self._name == "pwcn" and not isinstance(proximity := options.pop("proximity"), bool):
            raise InputError(f"model.proximity must be true or false; got {proximity!r}.")
        network = PWCN if self._name == "pwcn" else LSTM
        return call(network, "model", options, inputs=self._vectors.size, classes=classes)

    def encode(self, examples: Sequence[Example], whole_corpus: bool = False) -> Encoded:
        """The examples must be cut already. A `whole_corpus` is checked and cached as one."""
        if self._name == "bert":
            return Encoded([self._pair(example) for example in examples], None)
        sentences = list(dict.fromkeys(example.words for example in examples))
        embed = self._vectors.embed_corpus if whole_corpus else self._vectors.embed
        vectors = dict(zip(sentences, embed(sentences), strict=True))
        items = [{"vectors": vectors[example.words]} for example in examples]

        trees = None
        if self.provider:
            trees = checked_parse(self.provider, [example.words for example in examples])
        for index, example in enumerate(examples if self._name == "pwcn" else []):
            items[index]["weights"] = torch.tensor(
                proximity_weights(trees[index], example.aspect)
                if trees
                else uniform_weights(len(example.words), example.aspect)
            )
        return Encoded(items, trees)

    def _pair(self, example: Example) -> Item:
        pieces, segments = self.checkpoint.aligner.align_pair(example.words, example.aspect_words)
        marked = torch.zeros(len(pieces.ids))
        marked[pieces.bounds[example.aspect[0]] : pieces.bounds[example.aspect[1]]] = 1
        return {
            "ids": torch.tensor(pieces.ids),
            "segments": torch.tensor(segments),
            "marked": marked,
        }
