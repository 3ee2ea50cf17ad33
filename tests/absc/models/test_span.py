import json
from itertools import pairwise

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import BertweetTokenizer

import absc
from absc import paths
from absc.corpora.corpus import Split
from absc.data.reading import SentimentFile
from absc.document import Document, Dropped, Opinion, examples_of
from absc.inference.decoding import BEGIN, INSIDE, OUTSIDE
from absc.inference.passages import Splitter
from absc.models.sources import Sources
from absc.models.span import SpanModel
from tests import tiny
from tests.trees.text.sentence_cases import ODD_TEXT
from trees import LeftChain
from trees.encoder.checkpoint import Checkpoint
from trees.text.cleaning import clean
from trees.text.words import split_words

TEST_FILE = paths.BUNDLED / "demo/test.csv"


def encode(encoder, *documents, provider=None):
    texts = Split(examples_of(documents), documents)
    return SpanModel(encoder=encoder).prepare([texts], Sources(None, provider), True)[0]


def tags(sample):
    return (sample.targets["tags"][1:-1, 0] - 1).tolist()


@pytest.fixture(scope="module", params=["bert", "roberta", "modernbert"])
def checkpoint(request, encoders):
    return Checkpoint(encoders[request.param])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("span")
    with pytest.MonkeyPatch.context() as patch:  # Smaller first weights learn sooner.
        patch.setattr(tiny, "SIZE", tiny.SIZE | {"initializer_range": 0.05, "hidden_size": 32})
        encoder = tiny.save("bert", folder / "bert")
    settings = {"model": "span", "model.encoder": encoder, "model.head_learning_rate": 0.01}
    settings |= {"fit.learning_rate": 0.005, "trainer.max_epochs": 8, "logger": "csv"}
    return absc.train({**settings, "output_dir": folder / "run"})


def test_the_tagger_never_sees_the_gold_spans(checkpoint):
    text = "Seafoods, fish-pie. Then tea!"
    inside_words = (Opinion(3, 7, "a"), Opinion(10, 14, "b"), Opinion(15, 24, "a"))
    told, untold = (encode(checkpoint.name, Document(text, own)) for own in (inside_words, ()))
    ids = [[sample.inputs["ids"].tolist() for sample in own.samples] for own in (told, untold)]
    stock = [
        checkpoint.tokenizer(part)["input_ids"] for part in ("Seafoods, fish-pie.", "Then tea!")
    ]
    assert ids[0] == ids[1] == stock
    assert [sample.examples for sample in told.samples] == [(0, 1, 2), ()]


def test_conflict_and_empty_sentences_count_for_tagging_only(bert):
    aspects = (Dropped(4, 12, reason="conflict"), Opinion(17, 20, "positive"))
    mixed, empty = encode(bert, Document("the soup was and tea", aspects), Document("a b")).samples
    assert tags(mixed) == [OUTSIDE, BEGIN, INSIDE, OUTSIDE, BEGIN]
    assert mixed.inputs["aspect_mask"].nonzero().tolist() == [[0, 5]]
    assert (empty.examples, tags(empty)) == ((), [OUTSIDE] * 2)


def test_trees_weigh_the_context_by_distance(bert):
    document = Document("the soup was zq", (Opinion(4, 8, "positive"),))
    plain, chain = (encode(bert, document, provider=p).samples[0] for p in (None, LeftChain()))
    assert plain.inputs["weights"].tolist() == [[0, 1, 0, 1, 1, 1, 0]]
    torch.testing.assert_close(chain.inputs["weights"][0], torch.tensor([0, 1, 0, 1, 0.7, 0.7, 0]))


@given(st.lists(st.sampled_from([*"ab -.\n好👍é\ud83d", "q" * 90, "[SEP]", "<mask>"]), max_size=40))
def test_passages_lose_no_word_and_fit_the_window(checkpoint, parts):
    text = "".join(parts)
    found = Splitter.of(checkpoint).passages(text)
    assert all(0 < len(passage.ids) <= tiny.WINDOW - 2 for passage in found)
    special = set(checkpoint.tokenizer.all_special_ids) - {checkpoint.tokenizer.unk_token_id}
    assert not special & {piece for passage in found for piece in passage.ids}
    covered = {at for passage in found for span in passage.subwords for at in range(*span)}
    assert covered >= {at for at, letter in enumerate(text) if letter.isalnum()}


def test_a_run_learns_to_find_aspects_and_repeats_its_scores(run):
    assert list(run.scores) == ["accuracy", "macro_f1", "span_f1", "pair_f1"]
    assert run.scores["span_f1"] > 0.3  # Many test aspects never occur in training.
    model, examples = absc.load(run.folder), list(SentimentFile(TEST_FILE))
    gold = {(example.text, *example.opinion.offsets) for example in examples}
    found = {(text, p.start, p.end) for text in {g[0] for g in gold} for p in model.extract(text)}
    assert run.scores["span_f1"] == pytest.approx(2 * len(gold & found) / (len(gold) + len(found)))
    predictions = json.loads((run.folder / "result.json").read_text())["predictions"]
    labels = [row.label for row in model.predict_file(TEST_FILE)]
    assert labels == [model.labels[number] for number in predictions["predicted"]]


def test_a_found_aspect_is_classified_as_a_given_one(run):
    model, text = absc.load(run.folder), "  Hello.\nThe soup was lovely, but the bread was stale."
    found = model.extract(text)
    assert found
    for own in found:
        given = model.predict(text, own.aspect, start=own.start)
        assert text[own.start : own.end] == own.aspect
        assert own.probabilities == pytest.approx(given.probabilities, abs=1e-5)


def test_a_long_review_is_read_to_its_end(run):
    model, sentence = absc.load(run.folder), "The soup was lovely, but the bread was stale. "
    once, found = model.extract(sentence), model.extract(sentence * 560)
    starts = [own.start + n * len(sentence) for n in range(560) for own in once]
    assert [own.start for own in found] == starts != []
    endless = model.extract("the soup was good and " * 1000)
    assert all(first.end <= second.start for first, second in pairwise(endless))
    assert endless[-1].end > 21_000


@pytest.mark.parametrize("text", ["", " \n", "👍👍", "\u200b", "这个菜很好。", "Суп \ud83d"])
def test_odd_text_gives_aspects_or_none(run, text):
    opinions = absc.load(run.folder, any_language=True).extract(text)
    assert all(text[opinion.start : opinion.end].strip() for opinion in opinions)


def test_trees_are_an_option(train, bert):
    job, drop = ["model=span", f"model.encoder={bert}", "trainer.max_epochs=1"], ("model", "fit")
    assert train(*job, drop=drop)["row"] == {"model": "span+bert"}
    assert train(*job, "trees=random", drop=drop)["row"]["trees"] == "random"
    prediction = absc.load("run").predict("Hello. Good fish here", "fish")
    assert (prediction.words, prediction.span) == (("Good", "fish", "here"), (1, 2))
    assert len(prediction.tree) == len(prediction.weights) == 3


def test_another_run_says_which_model_can_find_aspects(trained):
    with pytest.raises(absc.InputError, match="model=span can"):
        absc.load(trained).extract("Good fish")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("<p>The <b>fish &amp; chips</b></p>I <3 tea&#33;", ["The fish & chips", "I <3 tea!"]),
        (
            "the service was\r\nbad and the food was\ngood.",
            ["the service was bad and the food was good."],
        ),
    ],
)
def test_the_tokenizer_reads_no_markup_or_line_break(checkpoint, text, plain):
    stock = checkpoint.tokenizer(plain, add_special_tokens=False)["input_ids"]
    assert [passage.ids for passage in Splitter.of(checkpoint).passages(text)] == stock


@given(ODD_TEXT.filter(clean))
def test_subword_offsets_slice_the_text_as_given(checkpoint, text):
    units = [p.offsets_of(unit) for p in Splitter.of(checkpoint).passages(text) for unit in p.units]
    assert all(one[1] <= other[0] for one, other in pairwise(units))
    if all(
        len(passage.ids) < tiny.WINDOW - 2 for passage in Splitter.of(checkpoint).passages(text)
    ):
        letters = "".join(clean(text[start:end]) for start, end in units)
        assert letters.replace(" ", "") == clean(text).replace(" ", "")


@pytest.fixture(scope="module")
def predictor(run):
    return absc.load(run.folder)


@given(ODD_TEXT)
def test_extracted_offsets_slice_the_text_as_given(predictor, text):
    text += "<p>The caf&eacute; <b>soup</b> was\r\ngreat, but the waiter was rude."
    extracted = predictor.extract(text)
    assert extracted
    for aspect in extracted:
        assert aspect.aspect == text[aspect.start : aspect.end]
        parts = text[: aspect.start], aspect.aspect, text[aspect.end :]
        # An offset inside a tag or an entity would leave some of it behind as text.
        assert "".join(w for part in parts for w in split_words(part)) == "".join(split_words(text))


def test_a_tokenizer_without_offsets_gives_those_of_whole_words(encoders, write):
    vocabulary = write("vocab.txt", "te@@ 1\na 1\n& 1\n")
    checkpoint = Checkpoint(encoders["roberta"])
    checkpoint.tokenizer = BertweetTokenizer(str(vocabulary), str(write("bpe.codes", "t e 1\n")))
    (passage,) = Splitter.of(checkpoint).passages("tea &amp; a")
    assert passage.ids == checkpoint.tokenizer("tea & a", add_special_tokens=False)["input_ids"]
    assert [passage.offsets_of(unit) for unit in passage.units] == [(0, 3), (4, 9), (10, 11)]
