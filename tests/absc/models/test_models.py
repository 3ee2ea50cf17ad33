import random

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

import trees
from absc.models.asgcn import Asgcn
from absc.models.base import View
from absc.models.batching import (
    Sample,
    classify,
    collate,
    group_by_length,
    group_samples,
    inputs_of,
)
from absc.models.bert import Bert
from absc.models.lstm import Lstm
from absc.models.pwcn import Pwcn, PwcnNetwork
from absc.models.rgat import Rgat
from absc.models.span import SpanModel
from absc.testing import ModelContract
from trees import Tree

SMALL = {"hidden": 6}
MODELS = {
    "pwcn": lambda _: Pwcn(**SMALL),
    "decay": lambda _: Pwcn(**SMALL, weighting="decay"),
    "lstm": lambda _: Lstm(**SMALL),
    "asgcn": lambda _: Asgcn(**SMALL),
    "rgat": lambda _: Rgat(**SMALL),
    "bert": lambda encoders: Bert(encoder=encoders["bert"]),
    "distilbert": lambda encoders: Bert(encoder=encoders["distilbert"]),
    "span": lambda encoders: SpanModel(encoder=encoders["roberta"]),
    "span, mean": lambda encoders: SpanModel(encoder=encoders["bert"], pooling="mean"),
}


class TestBuiltInModels(ModelContract):
    @pytest.fixture(params=MODELS)
    def model(self, request, encoders):
        return MODELS[request.param](encoders)


class PackedPWCN(nn.Module):
    def __init__(self):
        super().__init__()
        self.dropout = nn.Dropout(0.3)
        self.lstm = nn.LSTM(300, 300, batch_first=True, bidirectional=True)
        self.convolution = nn.Conv1d(600, 600, 3, padding=1)
        self.output = nn.Linear(600, 3)

    def forward(self, vectors, weights, lengths):
        packed = pack_padded_sequence(self.dropout(vectors), lengths, True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        features = self.convolution((states * weights[:, :, None]).transpose(1, 2)).relu()
        return self.output(features.max(dim=2).values)


def random_items(lengths, width=8):
    torch.manual_seed(0)
    return [{"vectors": torch.randn(n, width), "weights": torch.rand(n)} for n in lengths]


def weights(tree, aspect, **settings):
    return Pwcn(**settings).encode(View(("w",) * len(tree), aspect, None, tree))["weights"].tolist()


def test_pwcn_equals_a_packed_two_way_lstm():
    ours, packed = PwcnNetwork(300, 3).eval(), PackedPWCN().eval()
    renamed = {
        name.replace("rightward", "lstm").replace("leftward", "lstm")
        + "_reverse" * ("left" in name): value
        for name, value in ours.state_dict().items()
    }
    packed.load_state_dict(renamed)
    items = random_items([7, 3, 1], width=300)
    expected = torch.cat([packed(**collate([item])) for item in items])
    torch.testing.assert_close(ours(**collate(items)), expected, atol=1e-5, rtol=0)


def test_position_and_both_chains_give_identical_weights():
    for start, end in [(0, 1), (2, 4), (6, 7)]:
        gaps = [max(start - word, word - end + 1, 0) for word in range(7)]
        by_position = [1 - gap / (7 - end + start) if gap else 0 for gap in gaps]
        for chain in (trees.LeftChain(), trees.RightChain()):
            assert weights(chain.parse([["w"] * 7])[0], (start, end)) == pytest.approx(by_position)


def test_weights_follow_the_tree_and_survive_an_aspect_alone():
    tree = Tree([4, 0, 1, 4, -1])
    assert weights(tree, (0, 1)) == [0, 0.75, 0.5, 0.5, 0.75]
    assert weights(tree, (2, 3), weighting="decay", decay=0.5) == [0.5, 1, 0, 0.125, 0.25]
    assert weights(tree, (1, 3), proximity=False) == [1, 0, 0, 1, 1]
    assert weights(Tree([-1, 0]), (0, 2)) == [0, 0]


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_the_pair_model_tells_two_occurrences_apart(encoders, kind):
    model, words = Bert(encoder=encoders[kind]), ("good", "fish", "bad", "fish")
    items = [model.encode(View(words, span, None, None)) for span in [(1, 2), (3, 4)]]
    samples = [Sample(item, (number,)) for number, item in enumerate(items)]
    first, second = classify(model.network(0, 3), samples)
    assert torch.equal(items[0]["ids"], items[1]["ids"])
    assert (first - second).abs().max() > 1e-3


def test_collation_pads_every_axis():
    batch = collate(
        [
            {"square": torch.ones(n, n), "rows": torch.ones(3 - n, 1), "one": torch.tensor(n)}
            for n in (1, 2)
        ]
    )
    assert {key: value.tolist() for key, value in batch.items()} == {
        "square": [[[1, 0], [0, 0]], [[1, 1], [1, 1]]],
        "rows": [[[1], [1]], [[1], [0]]],
        "one": [1, 2],
        "lengths": [1, 2],
    }


def test_batches_group_lengths_and_hold_every_example_once():
    items = random_items([1, 9] * 8)
    batches = group_by_length(items, 4, random.Random(0))
    assert sorted(index for batch in batches for index in batch) == list(range(16))
    assert all(len({index % 2 for index in batch}) == 1 for batch in batches)
    assert batches != group_by_length(items, 4, random.Random(1))


def shared_samples(model):
    """Sentences of 1 to 7 words, with an aspect on each of their first three."""
    torch.manual_seed(0)
    views = []
    for size in (7, 3, 1, 7, 2):
        words, vectors = (str(len(views)),) * size, torch.randn(size, 8)
        tree = trees.RandomTrees().tree(words)
        views += [View(words, (word, word + 1), vectors, tree) for word in range(min(size, 3))]
    return model._samples(views)


@pytest.mark.parametrize("name", ["pwcn", "decay", "lstm", "asgcn", "rgat"])
def test_a_sentence_read_once_gives_the_plain_networks_logits_and_gradients(name):
    model = MODELS[name](None)
    samples, network = shared_samples(model), model.network(8, 3).eval()
    once, plain = inputs_of(samples), collate([sample.inputs for sample in samples])
    assert (len(once["vectors"]), len(plain["vectors"])) == (5, 12)

    def outcome(inputs):
        logits = network(**inputs)
        return logits, torch.autograd.grad(logits.sin().sum(), list(network.parameters()))

    torch.testing.assert_close(outcome(once), outcome(plain), atol=1e-5, rtol=0)


def test_full_batches_keep_a_sentences_aspects_together():
    samples = shared_samples(Pwcn())
    for seed in range(5):
        batches = group_samples(samples, 3, random.Random(seed))
        assert sorted(index for batch in batches for index in batch) == list(range(12))
        assert sum(len(inputs_of([samples[n] for n in b])["vectors"]) for b in batches) == 5
