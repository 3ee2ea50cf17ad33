import json
import random
import signal
from pathlib import Path

import pytest
import torch
import transformers

from absc.config.data import CorpusConfig
from absc.jobs.unlabelled import training_text
from absc.training.pretraining import IS_NEXT, Masker, Pretrainer, losses, sentence_pairs
from tests.building import corpus_of
from trees import PerturbedMasking

DOCUMENTS = [
    tuple(f"the {food} was {mood} ." for mood in ("good", "cold", "stale"))
    for food in ("soup", "fish", "tea", "bread")
]


@pytest.fixture(scope="module")
def with_both_heads(bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("both")
    transformers.BertForPreTraining.from_pretrained(bert).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(bert).save_pretrained(folder)
    return folder


@pytest.fixture
def adapt(cli):
    def run(encoder, *overrides, folder="adapted", code=0):
        common = ["logger=csv", "fit.learning_rate=0.005", "trainer.max_epochs=2"]
        job = [f"encoder.model={encoder}", f"output_dir={folder}", *overrides]
        run.printed = cli("adapt", *common, *job, code=code)
        return None if code else json.loads(Path(folder, "result.json").read_text())["details"]

    return run


def test_masks_follow_the_80_10_10_rule(bert):
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    masker = Masker(tokenizer, 64, 0.15, with_pairs=False)
    (batch,) = masker.batches([("the soup was good " * 10,)] * 600, 600, "seed")
    chosen = batch["labels"] != -100
    shown, true = batch["input_ids"][chosen], batch["labels"][chosen]
    assert not chosen[:, [0, -1]].any()
    shares = [chosen[:, 1:-1], shown == tokenizer.mask_token_id, shown == true]
    assert [share.float().mean() for share in shares] == pytest.approx([0.15, 0.8, 0.1], abs=0.02)


def test_half_the_pairs_are_consecutive_and_the_rest_cross_documents():
    pairs = [p for n in range(100) for p in sentence_pairs(DOCUMENTS, random.Random(n))]
    consecutive = {(own[n], own[n + 1]) for own in DOCUMENTS for n in (0, 1)}
    for first, second, label in pairs:
        assert ((first, second) in consecutive) == (label == IS_NEXT)
        assert (first.split()[1] == second.split()[1]) == (label == IS_NEXT)
    assert sum(label for *_, label in pairs) / len(pairs) == pytest.approx(0.5, abs=0.05)


def test_the_loss_is_the_stock_models(with_both_heads):
    network = transformers.BertForPreTraining.from_pretrained(with_both_heads)
    masker = Masker(transformers.AutoTokenizer.from_pretrained(with_both_heads), 64, 0.3, True)
    documents = [*DOCUMENTS, ("tea alone",)]
    (batch,) = masker.batches(documents, 99, "seed")
    assert len(batch["labels"]) == masker.count(documents)
    ours = sum(total / count for total, count in losses(network, batch).values())
    torch.testing.assert_close(ours, network(**batch).loss)


def test_scored_sentences_are_left_out(write):
    demo = {"source": "bundled", "train": "demo/train.csv", "test": "demo/test.csv"}
    corpus, (documents, _) = corpus_of(**demo), training_text(CorpusConfig(**demo))
    assert {" ".join(own) for own in documents} == set(corpus.train.texts)
    raw = write("raw.txt", "Good soup. Bad tea.\nNice view!\n")
    test = write("test.csv", "text,aspect,label\nbad tea !,tea,negative\n")
    documents, _ = training_text(CorpusConfig(train=str(raw), test=str(test)))
    assert documents == [("Good soup.",), ("Nice view!",)]


def test_the_loss_falls_and_the_folder_is_an_encoder(adapt, train, bert):
    details = adapt(bert)
    before, after = (details[f"held_out_loss_{when}"] for when in ("before", "after"))
    assert list(after) == ["masked_lm"]
    assert after["masked_lm"] < before["masked_lm"] - 0.3
    assert "Held out loss after: masked lm" in adapt.printed.out
    words = ["good", "fish"]
    assert (PerturbedMasking("adapted").impact(words) != PerturbedMasking(bert).impact(words)).any()
    train("model=bert", "model.encoder=adapted", "trainer.max_epochs=1", drop="model")
    adapt(bert)
    assert "Already finished" in adapt.printed.err
    adapt("adapted", code=1)
    assert "replace its own" in adapt.printed.err


def test_next_sentence_needs_the_head_and_documents(adapt, bert, with_both_heads, write):
    text = "\n".join(" ".join(own).title() + f" Then {n}." for n in range(9) for own in DOCUMENTS)
    reviews = ["data=custom", f"data.train={write('reviews.txt', text)}"]
    assert "next_sentence" in adapt(with_both_heads, *reviews)["held_out_loss_after"]
    assert "next_sentence" not in adapt(bert, *reviews)["held_out_loss_after"]
    assert "next_sentence" not in adapt(with_both_heads)["held_out_loss_after"]


def test_an_interrupted_job_continues_to_the_same_weights(adapt, bert, interrupt):
    unbroken = adapt(bert, folder="unbroken")
    interrupt(signal.SIGTERM, step=9, module=Pretrainer)
    adapt(bert, code=143)
    assert adapt(bert) == unbroken
    assert "Continuing" in adapt.printed.err
    weights = [Path(folder, "model.safetensors").read_bytes() for folder in ("adapted", "unbroken")]
    assert weights[0] == weights[1]
