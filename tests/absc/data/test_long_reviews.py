import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absc import document
from absc.corpora.truncation import Truncator
from absc.document import Document, Opinion
from tests.building import locate
from trees.providers.by_sentence import split_sentences
from trees.text import cleaning
from trees.text.sentences import MOST_PARSED_WORDS
from trees.text.words import split_words


def review(separator):
    """800 words, with an aspect in every five."""
    text = separator.join(f"The dish{number} was very good" for number in range(160))
    return Document(text, tuple(Opinion(*dish.span()) for dish in re.finditer(r"dish\d+", text)))


@pytest.mark.parametrize("separator", [". ", "\n", "<br>", ", ", " "])
def test_the_aspects_of_a_review_share_short_sentences(separator):
    whole = review(separator)
    examples = list(map(Truncator(100).truncate, whole.examples()))
    parts = {part for e in examples for part in split_sentences(e.words, e.edges)}
    assert sum(map(len, parts)) == len(split_words(whole.text))
    assert max(map(len, parts)) <= MOST_PARSED_WORDS
    assert all(e.words[e.aspect[1] :][:3] == ("was", "very", "good") for e in examples)


def test_an_aspect_at_the_end_of_a_part_keeps_the_words_after_it():
    example = locate("a " * 119 + "soup was awful" + " b" * 100, "soup")
    assert "a soup was awful" in " ".join(Truncator(100).truncate(example).words)


def test_a_review_is_split_once_and_its_examples_share_the_words(monkeypatch):
    document._split.cache_clear()
    texts, split = [], document.words_with_spans
    monkeypatch.setattr(document, "words_with_spans", lambda t: texts.append(t) or split(t))
    first, *others = review(". ").examples()
    assert len(texts) == 1
    assert all(example.words is first.words for example in others)


@given(st.integers(0, 20), st.integers(1, 12))
def test_an_aspects_ends_are_word_boundaries(start, size):
    text, end = "Seafoods were cold. Teapots\n\nwere fine", start + size
    parts = [split_words(part) for part in (text[:start], text[start:end], text[end:])]
    (example,) = Document(text, (Opinion(start, end),)).examples()
    assert list(example.words) == [word for part in parts for word in part]
    assert list(example.aspect_words) == parts[1]
    assert sum(split_sentences(example.words, example.edges), ()) == example.words


def test_an_aspect_is_found_in_html():
    text = "<p>Good tea<br />The <i>fish &amp; chips</i> were cold</p>"
    example = locate(text, "fish & chips")
    assert text[slice(*example.opinion.offsets)] == "fish &amp; chips"
    sentences = [" ".join(part) for part in split_sentences(example.words, example.edges)]
    assert sentences == ["Good tea", "The fish & chips were cold"]


def test_reading_cleans_a_review_once_however_many_spans_it_has(read, monkeypatch):
    text, cleaned, clean = "Good soup. " * 50, [], cleaning.clean
    monkeypatch.setattr(cleaning, "clean", lambda part: cleaned.append(part) or clean(part))
    spans = [[at + 5, at + 9, "positive"] for at in range(0, len(text), 11)]
    assert len(read(json.dumps({"text": text, "label": spans}))) == 50
    assert cleaned.count(text) in (1, 2)  # To place its aspects, and perhaps to split its words.
