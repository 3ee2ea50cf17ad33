"""Runs that go on from an export or from another run, and the confidence that they keep."""

import json

import numpy as np
import pytest
import torch

import absc
from absc.exporting.calibration import calibration_error
from absc.inference.exported import read_export, read_hashes
from absc.models.start import restored
from absc.runs.saved_model import load_model
from trees.encoder.checkpoint import Checkpoint

TEXTS = ["the soup was cold but the waiter was lovely", "very rude a b"]
STILL = {"fit.learning_rate": 1e-9, "model.head_learning_rate": 1e-9, "trainer.max_epochs": 1}


def rows(model, texts=TEXTS):
    return [[(o.aspect, o.opinion, o.label) for o in group] for group in model.extract_many(texts)]


def go_on(encoder, data, folder, **more):
    settings = {"model": "span", "model.encoder": encoder, "data": "custom", "data.train": data}
    return absc.train(settings | {"logger": "csv", "output_dir": folder} | more).folder


def table(path, lines, header="text,aspect,opinion,label"):
    path.write_text("\n".join([header, *lines]))
    return path


def test_a_restored_encoder_is_the_runs_within_its_rounding(quad_run, exported):
    original, copy = (Checkpoint(str(f / "encoder")) for f in (quad_run, restored(str(exported))))
    ids = original.tokenizer(TEXTS[0])["input_ids"]
    assert copy.tokenizer(TEXTS[0])["input_ids"] == ids
    expected, found = (
        each.load_encoder()(torch.tensor([ids])).last_hidden_state for each in (original, copy)
    )
    assert (found - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize("start", ["export", "run"])
def test_a_run_that_learns_nothing_is_its_start(quad_run, exported, tmp_path, start):
    data = quad_run.with_name("quads.tsv")
    encoder, more = (exported, {}) if start == "export" else (quad_run, {"model.keep_heads": True})
    run = go_on(encoder, data, tmp_path / "run", **STILL, **more)
    assert rows(absc.load(run)) == rows(absc.load(quad_run)) != [[], []]


def test_a_table_without_opinion_words_keeps_them_and_the_learnt_sentences(exported, tmp_path):
    lines = [f"the tea {n} was {w},tea,{y}" for n in range(15) for w, y in (("x", 1), ("y", -1))]
    data = table(tmp_path / "a.csv", lines, "text,aspect,label")
    run = go_on(exported, data, tmp_path / "run", **STILL)
    assert rows(absc.load(run, any_language=True)) == rows(absc.load(exported))
    assert load_model(run).sentence_hashes["train"].texts > read_hashes(exported)["train"].texts


def test_what_cannot_be_gone_on_from_is_refused(bert, exported, tmp_path):
    lines = [f"tea {n} was {y},tea,{y},{y}" for n in range(15) for y in ("odd", "negative")]
    data = table(tmp_path / "a.csv", lines)
    with pytest.raises(absc.InputError, match="has no label 'odd'"):
        go_on(exported, data, tmp_path / "run")
    with pytest.raises(absc.InputError, match="keep_heads needs a finished run"):
        go_on(bert, data, tmp_path / "run", **{"model.keep_heads": True})
    with pytest.raises(absc.InputError, match="no confidence to calibrate"):
        absc.export(exported.with_name("run"), tmp_path / "out", calibrate=data)


def statements(ends, doubt=False):
    """With `doubt`, every fourth text on bread marks nothing, so no model can be sure of those."""
    for number, end in enumerate(ends):
        yield f"the soup was cold {end},soup,cold,negative"
        yield f"the waiter was lovely {end},waiter,lovely,positive"
        yield f"no soup {end},soup,no,request"
        yield f"we came {end},,,"
        is_marked = not doubt or number % 4
        yield f"the bread was rude {end}," + ("bread,rude,negative" if is_marked else ",,")


@pytest.fixture(scope="module")
def calibrated(quad_run, tmp_path_factory):
    folder, ends = (
        tmp_path_factory.mktemp("sure"),
        [f"{a} {b}" for a in "abcdef" for b in "abcdefgh"],
    )
    data = table(folder / "train.csv", statements(ends[::2], doubt=True))
    unseen = table(folder / "unseen.csv", statements(ends[1::2], doubt=True))
    rates = {"fit.learning_rate": 0.003, "model.head_learning_rate": 0.01, "fit.batch_size": 8}
    more = {"model.confidence": True, "trainer.max_epochs": 6, "data.dev": unseen, **rates}
    run = go_on(quad_run, data, folder / "run", **more)
    absc.export(run, folder / "exported", calibrate=unseen)
    return folder / "exported"


def test_a_calibrated_confidence_is_the_share_that_is_right(calibrated):
    model = absc.load(calibrated, any_language=True)
    (sure,), (doubtful,) = model.extract_many(["the soup was cold b a", "the bread was rude b a"])
    assert sure.confidence > max(0.85, doubtful.confidence)
    assert doubtful.confidence == pytest.approx(0.75, abs=0.15)
    assert model.extract("we came b a") == []
    assert read_export(calibrated).scheme.calibration.threshold <= doubtful.confidence


def test_a_request_is_found_but_never_given(calibrated):
    model = absc.load(calibrated, any_language=True)
    assert rows(model, ["no soup a b"]) == [[("soup", "no", "request")]]
    given = model.predict("no soup a b", "soup")
    assert (given.probabilities["request"], given.confidence) == (0, None)


def test_a_run_keeps_its_starts_labels_and_calibration(calibrated, tmp_path):
    lines = [line for line in statements(map(str, range(12))) if "request" not in line]
    run = go_on(calibrated, table(tmp_path / "a.csv", lines), tmp_path / "run", **STILL)
    ours, theirs = (
        absc.load(model, any_language=True).extract("no soup a b") for model in (run, calibrated)
    )
    assert [o.label for o in ours] == ["request"]
    assert ours[0].confidence == pytest.approx(theirs[0].confidence, abs=0.05)
    assert json.loads((run / "model.json").read_text())["labels"] == read_export(calibrated).labels


def test_the_calibration_error_by_hand():
    confidences, is_right = np.array([0.92, 0.98, 0.3, 0.3]), np.array([True, False, True, False])
    assert calibration_error(confidences, is_right) == pytest.approx((0.45 + 0.2) / 2)
