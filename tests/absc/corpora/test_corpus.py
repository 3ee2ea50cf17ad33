from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absc.config import paths
from absc.corpora.corpus import load_corpus
from absc.corpora.cutting import Cutter
from absc.corpora.document import examples_of
from absc.corpora.example import Example
from tests import tiny
from trees import InputError, Tree
from trees.encoder.checkpoint import Checkpoint

DEMO = {"source": "bundled", "train": "demo/train.csv", "test": "demo/test.csv"}


def sentences(examples):
    return {example.sentence for example in examples}


def test_the_demo_has_many_sentences_of_opposite_polarity():
    corpus, labels = load_corpus("paper", **DEMO), defaultdict(set)
    for example in corpus.train + corpus.test:
        labels[example.sentence].add(example.label)
    assert len(labels) > 250
    assert sum({"positive", "negative"} <= found for found in labels.values()) > 125


def test_splits_share_no_sentence_and_ignore_row_order(write):
    header, *rows = (paths.BUNDLED / "demo/train.csv").read_text().splitlines()
    rows += [row.upper().replace(".", " .") for row in rows]
    first, second = (
        load_corpus(train=str(write("a.csv", "\n".join([header, *order]))))
        for order in (rows, rows[::-1])
    )
    parts = [sentences(part) for part in (first.train, first.dev, first.test)]
    assert [len(part) for part in parts] == [192, 21, 24]
    assert len(set.union(*parts)) == 237
    assert sentences(second.dev) == parts[1]


def test_the_paper_protocol_trains_on_everything():
    heldout, paper = (load_corpus(protocol, **DEMO) for protocol in ("heldout", "paper"))
    assert (len(paper.train), paper.dev) == (len(heldout.train) + len(heldout.dev), [])


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        ("a,a,\nb,b,", "c,c,x", "has no labels"),
        ("a,a,x\nb,b,\nc,c,y", "c,c,x", "line 3: the example has no label"),
        ("a,a,x\nb,b,x", "c,c,x", "only the label 'x'"),
        ("a,a,x\nb,b,y", "c,c,z", "line 2: the label 'z' never occurs in training"),
        ("a b,a,x\na b,b,y", "c,c,x", "too few training sentences"),
    ],
)
def test_corpora_that_cannot_be_trained_on(write, train, test, message):
    files = {"train": train, "test": test}
    files = {name: str(write(name, "text,aspect,label\n" + rows)) for name, rows in files.items()}
    with pytest.raises(InputError, match=message):
        load_corpus(**files)


@pytest.mark.parametrize(
    ("text", "limit", "expected"),
    [
        ("a b . c X d . e f .", 10, "a b . c X d . e f ."),
        ("a b . c X d . e f .", 9, "a b . c X d ."),
        ("a b . c X d . e f .", 6, "c X d ."),
        ("a b c d e ! ” X f . g .", 8, "X f . g ."),
        ("a . b c d e X f g h i .", 5, "d e X f g"),
        ("a . X b c d e f .", 4, "X b c d"),
    ],
)
def test_cutting_keeps_sentences_or_else_words(text, limit, expected):
    words, cutter = tuple(text.split()), Cutter(limit)
    cut = cutter.cut(Example(words, (words.index("X"), words.index("X") + 1)))
    assert (" ".join(cut.words), cut.aspect_words) == (expected, ("X",))
    assert cutter.count == (text != expected)


@given(
    before=st.lists(st.sampled_from(["a", ".", "zzzzzz"]), max_size=60),
    after=st.lists(st.sampled_from(["a", "!", "qqqq"]), max_size=60),
    limit=st.integers(2, 70),
    is_pair=st.booleans(),
)
def test_cut_text_fits_the_limit_and_the_window(bert, before, after, limit, is_pair):
    encoder = Checkpoint(bert)
    example = Example((*before, "xxx", "y", *after), (len(before), len(before) + 2))
    cutter = Cutter(limit, pair_encoder=encoder) if is_pair else Cutter(limit, [encoder])
    cut = cutter.cut(example)
    pieces = encoder.tokenizer(" ".join(cut.words), "xxx y" if is_pair else None)["input_ids"]
    assert cut.aspect_words == ("xxx", "y")
    assert " ".join(cut.words) in " ".join(example.words)
    assert len(cut.words) <= limit
    assert len(pieces) <= tiny.WINDOW


def test_an_aspect_past_the_limit_is_an_error():
    with pytest.raises(InputError, match="itself longer"):
        Cutter(2).cut(Example(("a", "b", "c"), (0, 3)))


def test_a_cut_example_keeps_its_tree_and_its_place_in_the_text():
    #  a <- b <- c -> X -> d, and c -> e -> f -> g
    words, heads = tuple("abcXdefg"), [1, 2, -1, 2, 3, 2, 5, 6]
    example = Example(
        words, (4, 5), text="a b c X d e f g", offsets=(8, 9), tree=Tree(heads, words)
    )
    cut = Cutter(3).cut(example)
    assert (cut.words, cut.tree.heads, cut.tree.labels) == (("X", "d", "e"), (-1, 0, 0), cut.words)
    assert cut.text[slice(*cut.offsets)] == "d"
    skipping = Example(tuple("abcd"), (1, 2), tree=Tree([3, -1, 1, 2]))
    assert Cutter(3).cut(skipping).tree.heads == (2, -1, 1)


def test_documents_follow_the_split_of_the_examples(write):
    rows = [f"Soup {n} and tea {n}.,soup,good\nSoup {n} and tea {n}.,tea,bad" for n in range(30)]
    rows += [f"Nothing {n}.,NULL,good\nRice {n}.,rice,conflict" for n in range(30)]
    corpus = load_corpus(train=str(write("a.csv", "\n".join(["text,aspect,label", *rows]))))
    for split, documents in corpus.documents.items():
        assert [(e.words, e.aspect, e.label) for e in examples_of(documents)] == [
            (e.words, e.aspect, e.label) for e in getattr(corpus, split)
        ]
        assert {len(document.aspects) for document in documents} == {0, 1, 2}
    texts = [document.text for documents in corpus.documents.values() for document in documents]
    assert len(texts) == len(set(texts)) == 90
