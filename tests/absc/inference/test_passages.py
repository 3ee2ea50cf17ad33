"""Subwords and units, in every kind of tokenizer."""

import pytest

from absc.inference.decoding import BEGIN, INSIDE, tagged_spans
from absc.inference.passages import Splitter
from trees.encoder.checkpoint import Checkpoint


@pytest.fixture(scope="module", params=["bert", "roberta", "modernbert"])
def splitter(request, encoders):
    return Splitter.of(Checkpoint(encoders[request.param]))


def units(passage):
    return [passage.text[slice(*passage.offsets_of(unit))] for unit in passage.units]


@pytest.mark.parametrize("symbol", ["😡", "👎🏽", "❤️", "★", "€", "™", "👩‍🍳", "→"])
def test_a_symbol_that_touches_a_word_is_read_as_with_a_space(splitter, symbol):
    (touching,) = splitter.passages(f"rude{symbol}{symbol}<b>soup</b>")
    (apart,) = splitter.passages(f"rude {symbol} {symbol} soup")
    assert touching.ids == apart.ids
    assert units(touching) == units(apart)
    assert (units(touching)[0], units(touching)[-1]) == ("rude", "soup")


def test_a_unit_is_one_word_also_before_an_accent(splitter):
    (passage,) = splitter.passages("un œuf à emporter était bon")
    assert units(passage) == passage.text.split()
    gold = passage.subwords_of((3, 8))
    tags = [0] * len(passage.ids)
    tags[slice(*gold)] = [BEGIN, *[INSIDE] * (gold[1] - gold[0] - 1)]
    assert tagged_spans(passage, tags) == [gold]
    assert passage.offsets_of(gold) == (3, 8)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_special_tokens_are_text_and_the_files_own_truncation_is_off(encoders, kind):
    checkpoint, text = Checkpoint(encoders[kind]), "a [SEP] the soup <mask> b"
    stock = checkpoint.tokenizer(text, add_special_tokens=False, split_special_tokens=True)
    checkpoint.tokenizer.backend_tokenizer.enable_truncation(4)  # As in MiniLM's own file.
    assert [part.ids for part in Splitter.of(checkpoint).passages(text)] == [stock["input_ids"]]
