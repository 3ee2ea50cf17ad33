"""Explanations against a plain loop, which masks one word and predicts again."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest

import absc
from absc.inference import evidence
from absc.inference.decoding import Decoder
from absc.inference.onnx_runtime import OnnxBackend
from absc.inference.passages import Splitter
from absc.inference.progress import Progress
from absc.output.tables import SUFFIXES
from tests import STORED
from tests.absc.cli.test_predict import load, printed, save
from trees.encoder.alignment import Aligner
from trees.text.words import word_spans

RELEASED = STORED.with_name("v1-bf773a9") / "runs"
TEXT = "The soup was lovely, but our waiter-z seemed rude!"


def log_odds(opinion, label):
    others = sum(p for name, p in opinion.probabilities.items() if name != label)
    return math.log(opinion.probabilities[label] / others)


def assert_effects(explained, expected):
    assert {(word.start, word.end): word.effect for word in explained.evidence} == pytest.approx(
        expected, abs=2e-3
    )
    assert max(map(abs, expected.values())) > 0.01
    effects = [word.effect for word in explained.evidence]
    assert effects == sorted(effects, reverse=True)


def masking(patch, word, mask):
    """Has a span model read `mask` in place of the subwords at the offsets `word`."""
    split = Splitter.passages

    def masked(passage):
        pairs = zip(passage.ids, passage.subwords, strict=True)
        return replace(passage, ids=[mask if word[0] <= a < word[1] else n for n, (a, _) in pairs])

    patch.setattr(Splitter, "passages", lambda self, text: list(map(masked, split(self, text))))


@pytest.fixture(params=["quad_run", "exported"])
def span_model(request):
    return absc.load(request.getfixturevalue(request.param))


def test_given_aspects_of_a_span_model(span_model, monkeypatch):
    text = f"Hello there. {TEXT}"
    explained, expected = span_model.predict(text, "soup", explain=True), {}
    assert replace(explained, evidence=None) == span_model.predict(text, "soup")
    for word in word_spans(text)[3:]:
        with monkeypatch.context() as patch:
            masking(patch, word, mask=4)
            again = span_model.predict(text, "soup")
        expected[word] = log_odds(explained, explained.label) - log_odds(again, explained.label)
    del expected[explained.offsets]
    assert_effects(explained, expected)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("the soup was cold but the waiter was lovely", ("soup", "cold")),
        ("very lovely a b", (None, "lovely")),
        ("no bread a b", ("bread", None)),
    ],
)
def test_found_opinions_keep_their_spans(span_model, monkeypatch, text, kind):
    explained, expected = span_model.extract(text, explain=True)[0], {}
    assert (explained.aspect, explained.opinion) == kind
    link, asked = Decoder._link, []
    with monkeypatch.context() as patch:
        patch.setattr(Decoder, "_link", lambda *a: asked.append(a[2:]) or link(*a))
        span_model.extract(text)
    for word in set(word_spans(text)) - {(explained.start, explained.end)}:
        with monkeypatch.context() as patch:
            masking(patch, word, mask=4)
            # The first links are scored again, and each is kept however weak it has become.
            patch.setattr(Decoder, "_link", lambda self, states, *_: link(self, states, *asked[0]))
            patch.setattr(Decoder, "_kept", lambda _, links: links)
            patch.setattr(
                Decoder,
                "_found",
                lambda self, passage, _, links: [
                    self._opinion(passage, each.aspect, each.distribution, [each]) for each in links
                ],
            )
            (again,) = (o for o in span_model.extract(text) if (o.aspect, o.opinion) == kind)
        expected[word] = log_odds(explained, explained.label) - log_odds(again, explained.label)
    assert_effects(explained, expected)


@pytest.mark.parametrize(("name", "substitute"), [("bert", "mask"), ("decay", "unk")])
def test_models_that_read_a_text_for_each_aspect(name, substitute, monkeypatch):
    model = absc.load(RELEASED / name)
    explained, expected, split = model.predict(TEXT, "waiter", explain=True), {}, Aligner.split
    trees = lambda _, examples: [explained.tree] * len(examples)  # noqa: E731
    monkeypatch.setattr(type(model.runtime.pipeline.sources), "trees_of", trees)
    for start, end in {*word_spans(TEXT), (35, 36), (36, 37)} - {(29, 37)}:  # `waiter-z` is split.

        def masked(self, units, word=TEXT[start:end]):
            token = getattr(self.tokenizer, f"{substitute}_token_id")
            pairs = zip(units, split(self, units), strict=True)
            return [[token] * len(ids) if unit == word else ids for unit, ids in pairs]

        with monkeypatch.context() as patch:
            patch.setattr(Aligner, "split", masked)
            again = model.predict(TEXT, "waiter")
        label = explained.label
        expected[start, end] = log_odds(explained, label) - log_odds(again, label)
    assert_effects(explained, expected)


@pytest.mark.parametrize("name", ["asgcn", "lstm", "rgat", "bert"])
def test_a_truncated_text_is_explained_where_it_was_read(name):
    text = "We came by&nbsp;bus. " * 60 + "The <b>soup</b> wasn't hot. " + "We left. " * 60
    opinion = absc.load(RELEASED / name).predict(text, "soup", explain=True)
    words = [word.word for word in sorted(opinion.evidence, key=lambda word: word.start)]
    assert words == [word for word in opinion.words if word != "soup"]
    assert all(text[word.start : word.end] == word.word for word in opinion.evidence)


def test_one_pass_for_each_word_serves_every_aspect(exported, monkeypatch):
    model, encoded = absc.load(exported), []
    backend = model.runtime._backend
    encode = backend.encode
    monkeypatch.setattr(backend, "encode", lambda ids: encoded.append(ids) or encode(ids))
    opinions = model.extract("the soup was cold but the waiter was lovely", explain=True)
    assert [len(opinion.evidence) for opinion in opinions] == [8, 8]
    assert len(set(encoded)) == encode.cache_info().misses == 1 + 9  # Unmasked, and each word.


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_holds_the_evidence(cli, exported, suffix):
    file = save("a.csv", ["text"], ["very rude a b"], ["👍"])
    cli("predict", exported, file, "--explain", "--out", f"b{suffix}")
    cell = load(f"b{suffix}")[0]["evidence"]
    (opinion,) = absc.load(exported).extract("very rude a b", explain=True)
    assert [absc.Evidence(**w) for w in (json.loads(cell) if isinstance(cell, str) else cell)] == (
        opinion.evidence
    )
    assert "evidence" not in printed(cli("predict", exported, file))[0]


def test_continued_work_keeps_its_evidence(exported, tmp_path):
    groups = absc.load(exported).extract_many(["very rude a b"], explain=True)
    Progress(tmp_path).step(lambda: groups)
    ((kept,),) = Progress(tmp_path).step(list)
    assert kept.evidence == groups[0][0].evidence


def test_show_draws_a_panel_for_each_opinion(cli, exported):
    text = "the soup was cold but the waiter was lovely"
    cli("show", text, "--explain", "--run", exported, "--out", "a.svg")
    picture = Path("a.svg").read_text()
    assert [picture.count(s) for s in (">cold<", "soup: negative", "waiter: positive")] == [2, 1, 1]
    cli("show", TEXT, "--run", RELEASED / "lstm", "--aspect", "soup", "--out", "a.svg")
    assert Path("a.svg").read_text().count(">rude<") == 1
    assert "--explain" in cli("show", text, "--aspect", "soup", code=1).err


def test_the_work_on_an_endless_sentence_is_linear_in_its_length(exported, monkeypatch):
    monkeypatch.setattr(evidence, "_REACH", 8)
    model, tag, encoded = absc.load(exported), OnnxBackend.tag, []
    monkeypatch.setattr(
        OnnxBackend, "tag", lambda self, ids, n: encoded.append(ids.size) or tag(self, ids, n)
    )
    for repeats in (2, 4):
        text = f"{'very a b ' * repeats}the soup was cold {'c d but ' * repeats}"
        words = model.predict(text, "soup", explain=True).evidence
        near = [word.word for word in sorted(words, key=lambda word: word.start)]
        assert near == ["very", "a", "b", "the", "was", "cold", "c"]
    assert encoded[3] < 2 * encoded[1]  # Each explanation follows its prediction.
