import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.building import locate
from trees.text.cleaning import clean
from trees.text.sentences import sentence_spans
from trees.text.words import split_words, word_spans

ODD_TEXT = st.text("aB1'n t.,!-’e\u0301好。👍\n\xa0\u200b\u1112\u1161\")")


def test_words_follow_the_named_corpora():
    words = [
        "I",
        "ca",
        "n't",
        "(",
        "really",
        ")",
        "pay",
        "$",
        "3.50",
        "for",
        "O'Neil",
        "'s",
        "well-done",
        "-LRB-",
        "steak",
        "...",
        "!",
    ]
    assert split_words("I can't (really) pay $3.50 for O'Neil's well-done -LRB- steak...!") == words
    assert split_words(" ".join(words)) == words


@given(st.text("ab1'n t.,-’é好👍\n\xa0"))
def test_splitting_loses_no_character(text):
    assert "".join(split_words(text)) == "".join(text.split())


@given(ODD_TEXT)
@example("cafe\u200b\u0301  na\u00adme\u200b")
def test_word_spans_quote_the_words_from_the_text_as_given(text):
    assert [clean(text[start:end]) for start, end in word_spans(text)] == split_words(text)


@given(ODD_TEXT)
def test_sentences_lose_no_word(text):
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    assert [word for sentence in sentences for word in split_words(sentence)] == split_words(text)


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Lee paid 3.50 for it. |it wasn't. |Really?! |Yes",
        "Good soup\n|bad bread\r\n\r\n|fine",
        "菜很好。|「服务差！」|再见",
        'He said "never." |We left (quickly). |J. Smith came at 8 p.m. on Sunday',
        "Well... it was ok... |See shop.com for it.|The end",
    ],
)
def test_sentence_ends(marked):
    text = marked.replace("|", "")
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert [text[start:end] for start, end in sentence_spans(text)] == expected


def test_an_aspect_found_by_its_words_has_offsets_in_the_text_as_given():
    text = "  The\u200b  cafe\u0301\n  Noir was fine"
    found = locate(text, "Café noir")
    assert (found.text, text[slice(*found.opinion.offsets)]) == (text, "cafe\u0301\n  Noir")
