import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

from trees.encoder.checkpoint import Checkpoint


@pytest.fixture(scope="module", params=["bert", "roberta", "modernbert"])
def checkpoint(request, encoders):
    return Checkpoint(encoders[request.param])


@pytest.fixture(scope="module")
def stock(checkpoint):
    return transformers.AutoTokenizer.from_pretrained(checkpoint.name)


ODD = st.sampled_from(["[MASK]", "[SEP]", "<mask>", "</s>", "<pad>", "\u200b", "\xa0", "👩‍🍳", ""])


@given(words=st.lists(st.text(max_size=5) | ODD, min_size=1, max_size=8))
def test_every_word_has_subwords_and_none_is_special(checkpoint, words):
    subwords, tokenizer = checkpoint.aligner.align(words), checkpoint.tokenizer
    assert [*dict.fromkeys(subwords.word_ids[1:-1])] == list(range(len(words)))
    assert (subwords.ids[0], subwords.ids[-1]) == (tokenizer.cls_token_id, tokenizer.sep_token_id)
    assert set(subwords.ids[1:-1]) & set(tokenizer.all_special_ids) <= {tokenizer.unk_token_id}


@given(words=st.lists(st.text("abehs", min_size=1, max_size=5), min_size=1, max_size=6))
def test_subwords_are_those_of_the_running_text(checkpoint, stock, words):
    assert list(checkpoint.align(words).ids) == stock(" " + " ".join(words))["input_ids"]
    pair = stock(" " + " ".join(words), " " + words[0], return_token_type_ids=True)
    subwords, segments = checkpoint.aligner.align_pair(words, words[:1])
    assert (list(subwords.ids), segments) == (pair["input_ids"], pair["token_type_ids"])
