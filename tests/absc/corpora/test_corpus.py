from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absc import paths
from absc.config.compose import from_mapping
from absc.config.data import CorpusConfig
from absc.corpora.corpus import load_corpus
from absc.corpora.truncation import Truncator
from absc.document import Example, Opinion, examples_of
from tests import tiny
from tests.building import corpus_of
from trees import InputError, Tree
from trees.encoder.checkpoint import Checkpoint
from trees.io.storage import file_sha256

DEMO = {"source": "bundled", "train": "demo/train.csv", "test": "demo/test.csv"}


def sentences(split):
    return {example.sentence for example in split.examples}


def test_the_demo_has_many_sentences_of_opposite_polarity():
    corpus, labels = corpus_of("paper", **DEMO), defaultdict(set)
    for example in corpus.train.examples + corpus.test.examples:
        labels[example.sentence].add(example.label)
    assert len(labels) > 250
    assert sum({"positive", "negative"} <= found for found in labels.values()) > 125


def test_splits_share_no_sentence_and_ignore_row_order(write):
    header, *rows = (paths.BUNDLED / "demo/train.csv").read_text().splitlines()
    rows += [row.upper().replace(".", " .") for row in rows]
    first, second = (
        corpus_of(train=str(write("a.csv", "\n".join([header, *order]))))
        for order in (rows, rows[::-1])
    )
    parts = [sentences(part) for part in (first.train, first.dev, first.test)]
    assert [len(part) for part in parts] == [192, 21, 24]
    assert len(set.union(*parts)) == 237
    assert sentences(second.dev) == parts[1]


def test_the_paper_protocol_trains_on_everything():
    heldout, paper = (corpus_of(protocol, **DEMO) for protocol in ("heldout", "paper"))
    assert len(paper.train.examples) == len(heldout.train.examples) + len(heldout.dev.examples)
    assert not paper.dev.examples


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
        corpus_of(**files)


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
    words, truncator = tuple(text.split()), Truncator(limit)
    cut = truncator.truncate(Example(words, (words.index("X"), words.index("X") + 1)))
    assert (" ".join(cut.words), cut.aspect_words) == (expected, ("X",))
    assert truncator.count == (text != expected)


@given(
    before=st.lists(st.sampled_from(["a", ".", "zzzzzz"]), max_size=60),
    after=st.lists(st.sampled_from(["a", "!", "qqqq"]), max_size=60),
    limit=st.integers(2, 70),
    is_pair=st.booleans(),
)
def test_cut_text_fits_the_limit_and_the_window(bert, before, after, limit, is_pair):
    encoder = Checkpoint(bert)
    example = Example((*before, "xxx", "y", *after), (len(before), len(before) + 2))
    truncator = Truncator(limit, [encoder], is_pair)
    cut = truncator.truncate(example)
    pieces = encoder.tokenizer(" ".join(cut.words), "xxx y" if is_pair else None)["input_ids"]
    assert cut.aspect_words == ("xxx", "y")
    assert " ".join(cut.words) in " ".join(example.words)
    assert len(cut.words) <= limit
    assert len(pieces) <= tiny.WINDOW


def test_an_aspect_past_the_limit_is_an_error():
    with pytest.raises(InputError, match="itself longer"):
        Truncator(2).truncate(Example(("a", "b", "c"), (0, 3)))


def test_a_cut_example_keeps_its_tree_and_its_place_in_the_text():
    #  a <- b <- c -> X -> d, and c -> e -> f -> g
    words, heads = tuple("abcXdefg"), [1, 2, -1, 2, 3, 2, 5, 6]
    example = Example(words, (4, 5), Opinion(8, 9), "a b c X d e f g", tree=Tree(heads, words))
    cut = Truncator(3).truncate(example)
    assert (cut.words, cut.tree.heads, cut.tree.labels) == (("X", "d", "e"), (-1, 0, 0), cut.words)
    assert cut.text[slice(*cut.opinion.offsets)] == "d"
    skipping = Example(tuple("abcd"), (1, 2), tree=Tree([3, -1, 1, 2]))
    assert Truncator(3).truncate(skipping).tree.heads == (2, -1, 1)


def test_documents_follow_the_split_of_the_examples(write):
    rows = [f"Soup {n} and tea {n}.,soup,good\nSoup {n} and tea {n}.,tea,bad" for n in range(30)]
    rows += [f"Nothing {n}.,NULL,good\nRice {n}.,rice,conflict" for n in range(30)]
    corpus = corpus_of(train=str(write("a.csv", "\n".join(["text,aspect,label", *rows]))))
    splits = corpus.train, corpus.dev, corpus.test
    for split in splits:
        assert examples_of(split.documents) == split.examples
        assert {text.split()[0] for text in split.texts} == {"Soup", "Nothing", "Rice"}
    texts = [text for split in splits for text in split.texts]
    assert len(texts) == len(set(texts)) == 90


def test_a_split_may_be_several_files(write):
    lines = [f"The leek soup was far too cold\t1,3 FOOD {label} 4,7" for label in "02"]
    first, second = (str(write(f"{n}.tsv", line)) for n, line in enumerate(lines))
    data = CorpusConfig.read({"train": [first, second], "dev": [first], "test": second})
    corpus = load_corpus(data)
    assert [example.label for example in corpus.train.examples] == ["negative", "positive"]
    assert (data.dev, corpus.hashes["dev"]) == (first, file_sha256(write("0.tsv", lines[0])))
    assert len(set(corpus.hashes.values())) == 3


def test_a_corpus_with_no_training_set_says_so():
    data = CorpusConfig.read(from_mapping("train", {"data": "dmaste_pet"}).settings["data"])
    with pytest.raises(InputError, match="has no training set"):
        load_corpus(data)
