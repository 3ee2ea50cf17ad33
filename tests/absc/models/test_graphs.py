"""Each graph layer against a plain loop over its formula."""

import pytest
import torch

from absc.models.asgcn import Asgcn
from absc.models.base import View
from absc.models.batching import collate
from absc.models.rgat import FAR, Rgat, relation_tag, tags
from trees import Tree

TREE = Tree([1, 3, 1, -1, 3, 4, 5, 6], ["det", "nsubj", "amod", "root", "obl:tmod", "x", "y", "z"])
ASPECT = (1, 3)


def run(model):
    """The logits of a padded example, with its network and BiLSTM states."""
    torch.manual_seed(0)
    network = model.network(5, 3).eval()
    view = View(("w",) * 8, ASPECT, torch.randn(8, 5), TREE)
    longer = View(("w",) * 11, (0, 1), torch.randn(11, 5), Tree([-1, *range(10)]))
    logits = network(**collate([model.encode(view), model.encode(longer)]))[0]
    return logits, network, network.bilstm(view.vectors[None], torch.tensor([8]))[0]


def pooled(scores, states):
    total = sum(score.exp() for score in scores)
    return sum(score.exp() / total * state for score, state in zip(scores, states, strict=True))


def test_asgcn():
    logits, network, states = run(Asgcn(hidden=4))
    weights = [1 - gap / 6 if gap else 0 for gap in (1, 0, 0, 1, 2, 3, 4, 5)]
    nodes = list(states)
    for layer in network.graph:
        sent = [layer.weight @ (weight * node) for weight, node in zip(weights, nodes, strict=True)]
        nodes = []
        for word in range(8):
            linked = [k for k in range(8) if word in (k, TREE.heads[k]) or k == TREE.heads[word]]
            nodes.append((sum(sent[k] for k in linked) / (len(linked) + 1) + layer.bias).relu())
    scores = [sum(nodes[word] @ state for word in range(*ASPECT)) for state in states]
    torch.testing.assert_close(logits, network.output(pooled(scores, states)))


def test_rgat():
    logits, network, states = run(Rgat(hidden=8, heads=3))
    own = [relation_tag("det"), 0, 0, relation_tag("nsubj"), 2, 3, 4, FAR]
    heads, by_head = network.relations, []
    for head in range(3):
        rows = slice(64 * head, 64 * head + 64)
        weight, bias = heads.widen.weight[rows], heads.widen.bias[rows]
        hidden = [(weight @ heads.embedding.weight[tag] + bias).relu() for tag in own]
        by_head.append(pooled([heads.score[head] @ inner for inner in hidden], states))
    aspect = (states[1] + states[2]) / 2
    read_out = pooled([aspect @ state for state in states], states)
    expected = network.output(network.combine(torch.cat([sum(by_head) / 3, read_out])))
    torch.testing.assert_close(logits, expected)


def test_a_tree_with_no_labels_gives_the_tag_1():
    assert tags(View((), ASPECT, None, Tree(TREE.heads))).tolist() == [1, 0, 0, 1, 2, 3, 4, FAR]


@pytest.mark.real
def test_no_two_relations_of_one_scheme_share_a_tag(english, corpora):
    import spacy

    from trees.io.conll import read_conllu

    parsed = read_conllu(corpora / "ewt/en_ewt-ud-dev.conllu")
    universal = {label.split(":")[0] for sentence in parsed for label in sentence.tree.labels or ()}
    for scheme in (universal, spacy.load(english).get_pipe("parser").labels):
        assert len(set(map(relation_tag, scheme))) == len(scheme) > 30
