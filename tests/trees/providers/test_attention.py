import numpy as np
import pytest
import torch
import transformers

from tests import tiny
from trees import AttentionTrees, Graph, InputError
from trees.decode.eisner import eisner

WORDS = ["the", "zyx", "was", "cold", "."]


@pytest.fixture(scope="module")
def models(encoders, tmp_path_factory):
    return {**encoders, "gpt2": tiny.save_causal(tmp_path_factory.mktemp("causal"))}


def stock_attention(folder, start=()):
    """[layers, heads, words, words], from the stock model and its tokenizer's own word ids."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    encoded = tokenizer(WORDS, is_split_into_words=True)
    model = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager")
    output = model(torch.tensor([[*start, *encoded["input_ids"]]]), output_attentions=True)
    attention = torch.cat(output.attentions).detach().numpy()
    word_ids = np.array([None] * len(start) + encoded.word_ids())
    words = [word_ids == word for word in range(len(WORDS))]
    cells = [[attention[:, :, i][..., j].sum(-1).mean(-1) for j in words] for i in words]
    return np.array(cells).transpose(2, 3, 0, 1)


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert", "gpt2"])
def test_a_head_a_layer_and_the_mean_follow_the_stock_model(models, kind):
    stock = stock_attention(models[kind], start=[0] if kind == "gpt2" else [])
    expected = {
        (2, 1): stock[1, 0],
        (-1, None): stock[-1].mean(0),
        (None, None): stock.mean((0, 1)),
    }
    for (layer, head), attention in expected.items():
        both, batch = attention + attention.T, [WORDS, ["a"] * 9]
        graph, _ = AttentionTrees(models[kind], layer, head, graph=True).parse(batch)
        np.testing.assert_allclose(graph.weights, Graph.of_scores(both).weights, atol=1e-4)
        tree, _ = AttentionTrees(models[kind], layer, head).parse(batch)
        assert tree == eisner(both, root_scores=attention.mean(axis=0))


def test_one_pass_gives_each_head_the_trees_that_it_has_alone(bert):
    source, passes = AttentionTrees(bert), []
    source._model.register_forward_hook(lambda *_: passes.append(1))
    by_head = source.parse_by_head([WORDS, WORDS[:3]])
    assert (len(passes), len(by_head)) == (1, 3 * (2 + 1) + 1)
    for head, parsed in by_head.items():
        assert AttentionTrees(bert, *head).parse([WORDS, WORDS[:3]]) == parsed


def test_cached_attention_loads_no_weights(bert, tmp_path):
    expected = AttentionTrees(bert, 1, 2, cache=tmp_path).parse([WORDS])
    again, other = (AttentionTrees(bert, 1, head, cache=tmp_path) for head in (2, 1))
    assert again.parse([WORDS]) == expected != other.parse([WORDS])
    assert "_model" not in vars(again)


@pytest.mark.parametrize(
    ("layer", "head", "message"),
    [
        (1, 3, "has 2 heads in a layer"),
        (1, 0, "from 1 to 2"),
        (4, 1, "has 3 layers"),
        (0, None, "no layer 0"),
        (None, 1, "needs trees.layer"),
    ],
)
def test_a_head_that_the_model_lacks_is_refused_at_once(bert, layer, head, message):
    with pytest.raises(InputError, match=message):
        AttentionTrees(bert, layer, head)
