from itertools import pairwise

import pytest
import torch

from trees import InputError
from trees.encoder.checkpoint import open_checkpoint
from trees.encoder.word_states import WordStates

CPU = torch.device("cpu")
SENTENCES = [["The", "tiramisu", "was", "unbeatable", "."], ["Wow"], ["of", "the"], ["Wow"]]


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert", "modernbert"])
@pytest.mark.parametrize(
    ("layers", "combine"), [([1, 2], "mean"), ([0], "mean"), ([-1, 0, 2], "concat")]
)
def test_a_word_is_the_mean_of_its_subwords_in_the_stock_model(encoders, kind, layers, combine):
    checkpoint = open_checkpoint(encoders[kind])
    stock, states = checkpoint.load_encoder(), WordStates(checkpoint, layers, CPU, combine)
    for words, embedded in zip(SENTENCES, states.embed(SENTENCES), strict=True):
        text = checkpoint.align(words)
        hidden = stock(torch.tensor([text.ids]), output_hidden_states=True).hidden_states
        chosen = [hidden[layer][0] for layer in layers]
        joined = torch.cat(chosen, dim=1) if combine == "concat" else sum(chosen) / len(chosen)
        expected = torch.stack([joined[start:end].mean(0) for start, end in pairwise(text.bounds)])
        assert embedded.shape == (len(words), states.width)
        torch.testing.assert_close(embedded, expected, atol=1e-4, rtol=1e-4)


def test_a_corpus_is_encoded_once_for_each_way_of_combining(bert, tmp_path, monkeypatch):
    checkpoint = open_checkpoint(bert)
    texts = list(map(checkpoint.align, SENTENCES))
    both = [WordStates(checkpoint, [1, 2], CPU, combine) for combine in ("mean", "concat")]
    expected = [states.embed(SENTENCES)[0].half() for states in both]
    for states in both:
        states.of_corpus(texts, tmp_path)
    monkeypatch.delattr(WordStates, "read")
    for states, first in zip(both, expected, strict=True):
        assert torch.equal(torch.from_numpy(states.of_corpus(texts, tmp_path)[0]), first)


@pytest.mark.parametrize("layer", [4, -5, 1.0])
def test_a_layer_that_the_encoder_lacks_is_refused(bert, layer):
    with pytest.raises(InputError, match="has 3 layers"):
        WordStates(open_checkpoint(bert), [layer], CPU)
