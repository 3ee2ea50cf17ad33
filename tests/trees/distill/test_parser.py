import json

import pytest
import torch

from absc.testing import ProviderContract
from trees import DistilledTrees, InputError
from trees.distill import saved
from trees.distill.network import ArcScorer
from trees.encoder.checkpoint import open_checkpoint
from trees.encoder.word_states import WordStates

SENTENCES = [["The", "tiramisu", "was", "unbeatable", "."], ["Wow"], ["of", "the"], ["!", "?"]]


def save_parser(folder, bert, hidden=0):
    torch.manual_seed(0)
    scorers = {name: ArcScorer(16, 4, hidden) for name in (saved.WEIGHTS, saved.CONTROL)}
    saved.save_parser(folder, open_checkpoint(bert), [1, 2], {}, scorers)
    return folder


@pytest.fixture
def folder(bert, tmp_path):
    return save_parser(tmp_path / "parser", bert)


class TestContract(ProviderContract):
    @pytest.fixture(params=[0, 8], ids=["linear", "bilstm"])
    def provider(self, request, bert, tmp_path):
        return DistilledTrees(save_parser(tmp_path, bert, hidden=request.param))


def test_arc_scores_follow_the_formula():
    torch.manual_seed(0)
    scorer, states = ArcScorer(6, rank=4), torch.randn(24, 6)
    scorer.offsets.data.normal_()
    found, own = scorer(states[None], [23])[0], scorer.project(states)
    for word in range(23):
        for head in range(23):
            bias = 5 * scorer.offsets[20 + max(-20, min(20, head - word))]
            arc = own[word, :4] @ own[head, 4:8] / 2 + own[head, 8] + bias
            torch.testing.assert_close(found[word, head], own[word, 9] if word == head else arc)
    assert found[:, 23].isneginf().all()


def test_cached_parses_need_no_encoder_and_are_kept_apart(folder, tmp_path, monkeypatch):
    parser = DistilledTrees(folder, cache=tmp_path / "cache")
    expected = [source.parse(SENTENCES) for source in (parser, parser.control)]
    assert expected[0] != expected[1]
    monkeypatch.delattr(WordStates, "read")
    again = DistilledTrees(folder, cache=tmp_path / "cache")
    assert [source.parse(SENTENCES[::-1])[::-1] for source in (again, again.control)] == expected


def test_text_past_the_max_length_is_refused(folder):
    with pytest.raises(InputError, match="beyond the max length of 64"):
        DistilledTrees(folder).parse([["a"] * 63])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "Upgrade"),
        ({"layers": []}, "is damaged"),
        ({"layers": [4]}, "has 3 layers"),
        ({"encoder": "/gone/bert"}, "set trees.encoder"),
        ({"encoder_fingerprint": "0"}, "run `absc distill`"),
    ],
)
def test_a_wrong_recipe_is_named(folder, change, message):
    recipe = folder / saved.RECIPE
    recipe.write_text(json.dumps(json.loads(recipe.read_text()) | change))
    with pytest.raises(InputError, match=message):
        DistilledTrees(folder)


def test_a_folder_that_is_no_parser_is_named(folder, tmp_path):
    with pytest.raises(InputError, match="holds no parser.json"):
        DistilledTrees(tmp_path)
    (folder / saved.WEIGHTS).write_bytes(b"")
    with pytest.raises(InputError, match="missing or damaged"):
        DistilledTrees(folder)


@pytest.mark.real
def test_the_shipped_small_parser_hangs_function_words_from_content_words():
    parser = DistilledTrees(small=True)
    words = ["The", "waiter", "brought", "a", "bowl", "of", "soup", "."]
    (tree,) = parser.parse([words])
    assert [words[tree.heads[word]] for word in (0, 3, 5)] == ["waiter", "bowl", "soup"]
    assert parser.control.fingerprint != parser.fingerprint
