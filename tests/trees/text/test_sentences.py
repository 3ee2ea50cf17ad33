from itertools import pairwise

import pytest
from hypothesis import given

from tests.trees.text.sentence_cases import LAID_OUT, ODD_TEXT, PUNCTUATED
from trees.providers.by_sentence import split_sentences
from trees.text.cleaning import clean
from trees.text.sentences import MOST_PARSED_WORDS, sentence_spans
from trees.text.words import split_words, word_spans


@pytest.mark.parametrize(
    "marked", [*PUNCTUATED, *LAID_OUT, "See https://a.example/b.c?d=e for it. |Bye"]
)
def test_raw_text(marked):
    text = marked.replace("|", "")
    sentences = [clean(text[start:end]) for start, end in sentence_spans(text)]
    assert sentences == list(map(clean, marked.split("|")))


@pytest.mark.parametrize("marked", PUNCTUATED)
def test_a_list_of_words_splits_like_its_raw_text(marked):
    sentences = split_sentences(split_words(marked.replace("|", "")))
    assert sentences == [tuple(split_words(sentence)) for sentence in marked.split("|")]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("fish &amp; chips&#33; caf&eacute;&nbsp;&#x1F44D;", "fish & chips! café 👍"),
        ("<P class='a'>gr<b>ea</b>t<BR/>soup</P><!-- note -->", "great soup"),
        ('<a href="http://a.example/?b=1&c=2" hidden>menu</a><style>p {}</style>', "menu"),
        ("&lt;b&gt; &amp;amp;", "<b> &amp;"),
        *[
            (text, text)
            for text in ("I <3 it >:(", "a <b and c> d <grin>", "R&D &notable; &copy=1")
        ],
    ],
)
def test_html_reads_as_it_looks(text, shown):
    assert clean(text) == shown


@given(ODD_TEXT)
def test_offsets_slice_the_text_as_given(text):
    words, spans = split_words(text), sentence_spans(text)
    assert [clean(text[start:end]) for start, end in word_spans(text)] == words
    assert [word for start, end in spans for word in split_words(text[start:end])] == words
    assert all(one[1] <= other[0] for one, other in pairwise(spans))


def test_a_run_on_sentence_is_parsed_in_parts_that_end_at_commas():
    words = ("a",) * 29 + (",",) + ("b",) * 90
    assert list(map(len, split_sentences(words))) == [30, MOST_PARSED_WORDS, MOST_PARSED_WORDS, 10]
