"""Each check of a contract fails on the fault that it is there for."""

import inspect
from typing import Literal

import pytest
import torch
from torch import nn

import absc
from absc.testing import ModelContract, ProviderContract
from trees import RandomTrees, Tree

MODEL_FAULTS = {
    "none": set(),
    "padding": {"test_a_prediction_ignores_its_batch_mates"},
    "idle": {"test_gradients_reach_every_weight"},
    "unsaved": {"test_a_saved_model_predicts_the_same"},
    "short": {"test_a_sentence_of_one_word_gets_probabilities"},
}


class Faulty(absc.Model):
    fault: Literal["none", "padding", "idle", "unsaved", "short"]

    def encode(self, view):
        return {"vectors": view.vectors}

    def network(self, width, classes):
        return Network(self.fault, width, classes)


class Network(nn.Module):
    def __init__(self, fault, width, classes):
        super().__init__()
        self.fault, self.output = fault, nn.Linear(width, classes)
        self.spare = nn.Linear(1, 1) if fault == "idle" else None
        self.shift = torch.randn(classes) * (fault == "unsaved")

    def forward(self, vectors, lengths):
        sizes = vectors.shape[1] if self.fault == "padding" else lengths[:, None]
        return self.output(vectors.sum(1) / (sizes - int(self.fault == "short"))) + self.shift


def failures(contract, **fixtures):
    failed = set()
    for name, check in inspect.getmembers(contract, inspect.ismethod):
        try:
            check(**{key: fixtures[key] for key in inspect.signature(check).parameters})
        except AssertionError:
            failed.add(name)
    return failed


@pytest.mark.parametrize("fault", MODEL_FAULTS)
def test_a_faulty_model_fails(fault, tmp_path):
    failed = failures(ModelContract(), model=Faulty(fault=fault), tmp_path=tmp_path)
    # A NaN spoils every check that meets it.
    assert failed >= MODEL_FAULTS[fault] if fault == "short" else failed == MODEL_FAULTS[fault]


class Retokenising:
    def parse(self, sentences):
        return RandomTrees().parse([" ".join(words).split() for words in sentences])


class Counting:
    def parse(self, sentences):
        return [RandomTrees(seed).parse([words])[0] for seed, words in enumerate(sentences)]


class Eager:
    def parse(self, sentences):
        return RandomTrees().parse(sentences) or [Tree([-1])]


class CountingAround(RandomTrees):
    def parse_around(self, sentences, aspects):
        return Counting().parse(sentences)


@pytest.mark.parametrize(
    ("provider", "check"),
    [
        (Retokenising(), "test_every_sentence_gets_a_tree_over_its_own_words"),
        (Counting(), "test_a_tree_ignores_its_batch_mates"),
        (CountingAround(), "test_a_tree_ignores_its_batch_mates"),
        (Eager(), "test_no_sentence_gives_no_tree"),
    ],
)
def test_a_faulty_provider_fails(provider, check):
    assert failures(ProviderContract(), provider=provider) == {check}
