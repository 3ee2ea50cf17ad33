"""Our own corpus, and the corpora in other languages."""

import hashlib
import json

import pytest

from absc import paths
from absc.config.compose import from_mapping
from absc.config.data import CorpusConfig
from absc.corpora import downloads, statements
from absc.corpora.corpus import load_corpus
from absc.data.overlap import SentenceHashes
from absc.data.reading import SentimentFile, read_documents

FOLDER = paths.BUNDLED / "statements"
LABELLED_TEXTS = {
    "train": "8dc56b7169e3",
    "validation": "e670d975126f",
    "aspect_terms": "f09583fd50d1",
}


def places(name):
    return list(map(json.loads, (FOLDER / f"{name}.jsonl").read_text("utf-8").splitlines()))


def rows(document):
    text = document.text
    return [
        (o.start is not None and text[o.start : o.end], text[slice(*o.opinion_spans[0])], o.label)
        for o in document.labelled
    ]


def corpus(name):
    return load_corpus(
        CorpusConfig.read(from_mapping("train", {"data": name}).settings["data"]), layers=True
    )


def test_places_are_read_from_their_cells(write, monkeypatch, tmp_path):
    reviews = write("a.csv", '\ufeffbody,stars\n"Two\nlines",5\n"Hm. Add a map; no tea",1\n')
    monkeypatch.setattr(downloads, "fetch", lambda name: reviews)
    opinions = [["request", [6, 9], [0, 3]], ["negative", None, [11, 17]]]
    place = {"file": "a.csv", "row": 2, "column": "body", "sentence": [4, 21], "opinions": opinions}
    found = statements.documents(write("places.jsonl", json.dumps(place)))
    statements.write_documents(tmp_path / "out.jsonl", found)
    ((document,),) = read_documents(
        [SentimentFile(write("b.jsonl", (tmp_path / "out.jsonl").read_text()))], None
    )
    assert rows(document) == [("map", "Add", "request"), (False, "no tea", "negative")]
    assert document.examples() == []  # A request is no sentiment of its aspect.


def test_a_place_in_a_corpus_counts_its_texts_and_may_have_a_theme(write, monkeypatch):
    texts = "Fine tea####[['tea', 'food', 'positive']]\nHm. No cups####[]\n"
    monkeypatch.setattr(downloads, "fetch", lambda name: write("a.txt", texts))
    opinions = [["negative", [3, 7], [0, 2], "missing cups"], ["neutral", [3, 7], None]]
    place = {"file": "a.txt", "row": 2, "sentence": [4, 11], "opinions": opinions}
    (document,) = statements.documents(write("places.jsonl", json.dumps(place)))
    assert document.text == "No cups"
    assert [(o.opinion_spans, o.theme) for o in document.opinions] == [
        (((0, 2),), "missing cups"),
        ((), None),
    ]


def test_the_project_holds_no_real_text_and_splits_by_whole_files():
    sets = {name: places(name) for name in statements.SETS if name not in statements.WRITTEN}
    keys = {"file", "row", "column", "sentence", "chosen", "round", "opinions"}
    assert all(place.keys() <= keys for group in sets.values() for place in group)
    train, validation, test = (
        {p["file"] for p in sets[n]} for n in ("train", "validation", "test")
    )
    assert len(train | validation | test) == len(train) + len(validation) + len(test)
    assert train | validation | test <= {row["file"] for row in downloads.sources()}
    learnt, scored = ({(p["file"], p["row"]) for p in sets[n]} for n in ("train", "familiar"))
    assert learnt.isdisjoint(scored)


def test_no_written_sentence_is_one_of_the_checks():
    checks = [
        line.split("\t")[0] for line in (FOLDER / "checks.tsv").read_text("utf-8").splitlines()
    ]
    written = (place["text"] for name in statements.WRITTEN for place in places(name))
    assert SentenceHashes.of(checks).count(written) == 0


def test_dimabsa_is_read_by_its_words(write):
    quads = [
        {"Aspect": "部屋", "Category": "ROOMS#GENERAL", "Opinion": "狭い", "Polarity": "NEG"},
        {"Aspect": "NULL", "Category": "HOTEL#GENERAL", "Opinion": "満足", "Polarity": "POS"},
    ]
    file = write(
        "a.jsonl", json.dumps({"ID": "1", "Text": "部屋は狭いが満足。", "Quadruplet": quads})
    )
    ((document,),) = read_documents([SentimentFile(file)], None)
    assert rows(document) == [("部屋", "狭い", "negative"), (False, "満足", "positive")]


@pytest.mark.real
def test_every_place_holds_its_sentence(corpora):
    read = corpus("statements")
    assert read.labels == ["negative", "positive", "request"]
    assert [len(s.documents) for s in (read.train, read.dev, read.test)] == [28999, 1683, 1170]
    original = (corpora / "statements" / "dev.jsonl").read_text("utf-8").splitlines()
    for line, document in zip(
        original, statements.documents(FOLDER / "familiar.jsonl"), strict=True
    ):
        assert json.loads(line)["text"].split() == document.text.split()


@pytest.mark.real
@pytest.mark.parametrize("name", ["train", "validation", "aspect_terms"])
def test_the_texts_at_the_places_are_those_that_were_labelled(corpora, name):
    """A change in how absc reads a corpus would move the marks without any error."""
    texts = [document.text for document in statements.documents(FOLDER / f"{name}.jsonl")]
    assert hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12] == LABELLED_TEXTS[name]


@pytest.mark.real
@pytest.mark.parametrize(("name", "texts"), [("semeval16_nl", 575), ("dimabsa_ja", 800)])
def test_corpora_in_other_languages(corpora, name, texts):
    assert len(corpus(name).test.documents) == pytest.approx(texts, rel=0.03)
