"""`absc predict` loses nothing: not a user's file, not finished work, and not a cell's value."""

import dataclasses
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

import absc
from absc.document import Document, Opinion
from absc.inference import predictor
from absc.inference.predictor import Predictor
from absc.inference.rows import RowLayout
from absc.output.tables import SUFFIXES
from absc.runs import torch_runtime
from tests import STORED
from tests.absc.cli.test_predict import CLASSIFIER, load, printed, save

ROWS = [[f"The soup was {'very ' * n}good.", "soup"] for n in range(7)]
PREDICT = ["predict", CLASSIFIER, "a.csv"]


@pytest.fixture
def chunks(cli, monkeypatch):
    """Lists the chunks that are predicted. A number among `chunks.signals` stops the third."""

    class Chunks(list):
        signals = []

    seen, predict = Chunks(), Predictor._classify

    def watched(self, chunk):
        if len(seen) == 2 and seen.signals:
            shutil.copytree(".", "../killed", dirs_exist_ok=True)  # What SIGKILL would leave.
            os.kill(os.getpid(), seen.signals.pop())
        seen.append(chunk[0].line)
        return predict(self, chunk)

    Path("work").mkdir()
    monkeypatch.chdir("work")
    save("a.csv", ["text", "aspect"], *ROWS)
    monkeypatch.setattr(predictor, "_CHUNK", 2)
    monkeypatch.setattr(Predictor, "_classify", watched)
    return seen


def stop(cli, chunks, *arguments, number=signal.SIGTERM):
    chunks.signals.append(number)
    cli(*arguments, code=128 + number)
    chunks.clear()


def names():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.usefixtures("interrupt")
@pytest.mark.parametrize(
    ("suffix", "number"), list(zip(SUFFIXES, [signal.SIGINT, signal.SIGTERM] * 3, strict=False))
)
def test_an_interrupted_prediction_continues(cli, chunks, suffix, number):
    command = [*PREDICT, f"--out=b{suffix}", "--counts=c.csv", "--report=d.html"]
    stop(cli, chunks, *command, number=number)
    cli(*command)
    assert chunks == [6, 8]
    assert names() == ["a.csv", f"b{suffix}", "c.csv", "d.html"]
    continued = load(f"b{suffix}"), load("c.csv"), Path("d.html").read_bytes()
    cli(*command)
    assert chunks == [6, 8, 2, 4, 6, 8]
    assert (load(f"b{suffix}"), load("c.csv"), Path("d.html").read_bytes()) == continued


def test_a_killed_prediction_continues_and_leaves_nothing_behind(cli, chunks, monkeypatch):
    stop(cli, chunks, *PREDICT, "--out=b.xlsx")
    monkeypatch.chdir("../killed")
    (journal,) = Path("b.xlsx.partial").glob("*/2.json")
    journal.write_bytes(journal.read_bytes()[:-9])
    cli(*PREDICT, "--out=b.xlsx")
    assert (chunks, names()) == ([4, 6, 8], ["a.csv", "b.xlsx"])
    cli(*PREDICT, "--out=c.xlsx")
    assert load("b.xlsx") == load("c.xlsx")


@pytest.mark.parametrize("change", ["input", "option", "run"])
def test_progress_serves_only_the_same_job(cli, chunks, change):
    command = ["predict", shutil.copytree(CLASSIFIER, "run"), "a.csv", "--out=b.csv"]
    stop(cli, chunks, *command)
    if change == "input":
        save("a.csv", ["text", "aspect"], *reversed(ROWS))
    elif change == "option":
        command.append("--skip-invalid")
    else:
        saved = json.loads(Path("run/model.json").read_text())
        Path("run/model.json").write_text(json.dumps(saved | {"labels": saved["labels"][::-1]}))
    assert "starts again" in cli(*command).err
    assert chunks == [2, 4, 6, 8]


def test_a_file_that_appears_during_the_work_is_kept(cli, chunks, monkeypatch):
    monkeypatch.setattr(Predictor, "identity", lambda _: Path("b.csv").write_text("mine"))
    cli(*PREDICT, "--out=b.csv", code=1)
    assert Path("b.csv").read_text() == "mine"


def test_only_earlier_output_is_replaced(cli, chunks):
    Path("b.csv").write_text("mine")
    assert "--overwrite" in cli(*PREDICT, "--out=b.csv", code=1).err
    assert "the input" in cli(*PREDICT, "--out=a.csv", "--overwrite", code=1).err
    for option in ("--counts=b.csv/c.csv", "--report=b.csv/c.html"):
        assert "b.csv/c." in cli(*PREDICT, option, code=1).err
    Path("c.csv.partial").mkdir()
    Path("c.csv.partial/notes.txt").write_text("mine")
    assert "c.csv.partial" in cli(*PREDICT, "--out=c.csv", code=1).err
    assert (chunks, Path("b.csv").read_text()) == ([], "mine")
    cli(*PREDICT, "--out=b.csv", "--overwrite")
    cli(*PREDICT, "--out=b.csv")
    assert len(load("b.csv")) == len(ROWS)


def annotated(sentences):
    sentence = "The soup was good, I think. "
    spans = [[n * len(sentence) + 4, n * len(sentence) + 8, "positive"] for n in range(sentences)]
    return {"text": sentence * sentences, "label": spans, "note": "short"}


def test_long_cells_are_written_once(cli, write):
    sizes = []
    for sentences in (300, 900):
        record = annotated(sentences)
        cli("predict", CLASSIFIER, write("a.jsonl", json.dumps(record)), "--out=b.jsonl")
        first, *rest = load("b.jsonl")
        assert (first["text"], first["input_label"]) == (record["text"], record["label"])
        cells = [(row["text"], row["input_label"], row["note"]) for row in rest]
        assert cells == [(None, None, "short")] * (sentences - 1)
        sizes.append(Path("b.jsonl").stat().st_size)
    assert sizes[1] < 3.3 * sizes[0]
    rows = printed(cli("predict", CLASSIFIER, write("a.jsonl", json.dumps(annotated(5)))))
    assert [row["text"] for row in rows] == [annotated(5)["text"]] * 5


def test_the_context_of_a_huge_sentence_is_the_part_near_the_aspect():
    text = "so " * 2000 + "soup" + " so" * 2000
    prediction = Opinion(6000, 6004, "good", aspect="soup", probabilities={"good": 1})
    _, rows = RowLayout(None, extract=True).rows([(Document(text), [prediction])], ["good"], ".csv")
    assert [row["context"] for row in rows] == [text[5750:6254]]


def test_a_long_review_gives_short_examples_and_the_same_predictions(monkeypatch):
    text = "".join(f"We didn't like soup {n}, but it's cheap. " for n in range(400))
    starts = [at for at in range(len(text)) if text.startswith("soup", at)]
    document = Document(text, tuple(Opinion(at, at + 4) for at in starts[::57]))
    assert max(len(example.words) for example in torch_runtime._examples(document, 20)) < 50
    model = absc.load(CLASSIFIER)
    ((_, predictions),) = model.predict_documents([document])
    monkeypatch.setattr(torch_runtime, "_LONG_TEXT", len(text))
    assert [(document, predictions)] == list(model.predict_documents([document]))


def test_a_workbook_gets_numbers_where_nothing_is_lost(cli):
    header = ["text", "aspect", "stars", "price", "code", "phone", "id"]
    given = [
        ["The soup was good.", "soup", "4", "1.5", "007", "2125550123", "12345678901234567890"],
        ["5", "5", "n/a", "-2", "123", "+12125550123", "1"],
    ]
    cli("predict", CLASSIFIER, save("a.csv", header, *given), "--out=b.xlsx")
    given[0][2:4], given[1][3] = (4, 1.5), -2
    header[1] = "input_aspect"
    assert [[row[name] for name in header] for row in load("b.xlsx")] == given


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_column_named_like_any_field_of_an_opinion_comes_back(cli, suffix):
    mine = [field.name for field in dataclasses.fields(Opinion) if field.name != "aspect"]
    file = save("a.csv", ["text", "aspect", *mine], ["The soup was good.", "soup", *mine])
    cli("predict", CLASSIFIER, file, "--columns=start=null,end=null", f"--out=b{suffix}")
    (row,) = load(f"b{suffix}")
    assert [row.get(f"input_{name}", row.get(name)) for name in mine] == mine


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (
            "The soup was\nlovely but the bread\nwas awful.",
            "The soup was lovely but the bread was awful.",
        ),
        ("<p>The <b>soup</b> &amp; tea were good.</p>", "The soup & tea were good."),
    ],
)
def test_line_breaks_and_html_do_not_change_a_prediction(written, plain):
    model = absc.load(STORED.with_name("v1-bf773a9") / "runs/span")
    found, expected = (model.predict(text, "soup") for text in (written, plain))
    assert (found.probabilities, found.words) == (expected.probabilities, expected.words)
    assert written[found.start : found.end] == "soup"


def test_an_evaluation_writes_a_long_text_once(write, tmp_path):
    record = annotated(300)
    for span in record["label"][::2]:
        span[2] = "negative"
    absc.evaluate(CLASSIFIER, write("a.jsonl", json.dumps(record)), out=tmp_path / "out")
    texts = [row["text"] for row in load(tmp_path / "out/wrong.csv")]
    assert (len(texts) > 100, list(filter(None, texts))) == (True, [record["text"]])
