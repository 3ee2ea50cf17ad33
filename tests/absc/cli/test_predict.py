"""The rows that `absc predict` gives back, for named aspects and for whole reviews."""

import csv
import json
import re
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest

import absc
from absc.document import Document
from absc.inference import predictor
from absc.output.tables import SUFFIXES
from tests import STORED, tiny

SENTENCES = ["The soup was lovely.", "Our waiter was rude!"]
FILLER = "So it was, and so it is, we hope. "
REVIEWS = [
    " 😀 {}\n\n{}".format(*SENTENCES),
    "",
    "👍👍",
    "汤很好喝。Суп остыл.",
    "The SOUP was cold.",
    "The soup was lovely. " + FILLER * 560 + SENTENCES[1],
]
CLASSIFIER = STORED / "run"


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    """It knows REVIEWS by heart, with their aspects `soup` and `waiter`."""
    folder, labels = tmp_path_factory.mktemp("tagger"), {"soup": "positive", "waiter": "negative"}

    def record(text):
        found = re.finditer("soup|waiter", text.lower())
        return json.dumps({"text": text, "label": [[*at.span(), labels[at[0]]] for at in found]})

    texts = [*SENTENCES, FILLER, *REVIEWS[:-1]]
    file = folder / "spans.jsonl"
    file.write_text("\n".join(record(" " * n + text) for n in range(8) for text in texts if text))
    scored = folder / "scored.jsonl"  # Sentences that it shared with training would be left out.
    scored.write_text("\n".join(record(f"And {text}") for text in SENTENCES))
    settings = {"model": "span", "model.encoder": tiny.save_learner(folder / "bert")}
    settings |= {"model.head_learning_rate": 0.05, "fit.learning_rate": 0.002, "logger": "csv"}
    settings |= {"data": "custom", "data.train": file, "data.dev": scored, "data.test": scored}
    settings |= {"fit.batch_size": 4, "trainer.max_epochs": 5}
    return absc.train({**settings, "output_dir": folder / "run"}).folder


def save(name, *rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return name


def load(name):
    """A table's rows, by its own format's library, with None for an empty cell."""
    path = Path(name)
    if path.suffix == ".jsonl":
        rows = map(json.loads, path.read_text("utf-8").splitlines())
    elif path.suffix == ".parquet":
        rows = pyarrow.parquet.read_table(path).to_pylist()
    elif path.suffix == ".xlsx":
        header, *cells = openpyxl.load_workbook(path).active.values
        rows = [dict(zip(header, row, strict=True)) for row in cells]
    else:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t"))
    return [{name: None if cell == "" else cell for name, cell in row.items()} for row in rows]


def printed(output):
    return [json.loads(line) for line in output.out.splitlines()]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_row_comes_back_with_its_columns(cli, suffix):
    given = [
        ["007", 'It\'s  "good" soup,\nreally.', "SOUP", "positive", "mine"],
        ["008", "Cold tea.", "soup", "negative", None],
        ["009", "Rich but oily soup.", "soup", "conflict", "=1+1"],
    ]
    file = save("a.csv", ["id", "Note", "aspect", "label", "line"], *given)
    cli("predict", CLASSIFIER, "--columns=text=Note", file, "--skip-invalid", "--out", f"b{suffix}")
    rows = load(f"b{suffix}")
    given[2][-1] = "'=1+1" if suffix in (".csv", ".tsv") else "=1+1"
    names = ["id", "Note", "input_aspect", "input_label", "input_line"]
    assert [[row[name] for name in names] for row in rows] == given
    assert [row["text"] for row in rows] == [row[1] for row in given]
    assert [int(row["line"]) for row in rows] == [2, 4, 5]
    assert [row["skipped"] for row in rows] == [None, "aspect not found", "conflict"]
    expected = absc.load(CLASSIFIER).predict(given[0][1], "soup").label
    assert [row["label"] for row in rows] == [expected, None, None]


def test_outputs_are_checked_before_any_work(cli):
    predict = ["predict", "no-run", save("a.csv", ["text", "aspect"], ["a", "a"])]
    assert ".xlsx, .parquet" in cli(*predict, "--out", "b.xls", code=1).err
    assert "overwrite the input" in cli(*predict, "--counts", "a.csv", code=1).err
    assert "Two outputs" in cli(*predict, "--out=b.csv", "--counts=b.csv", code=1).err


def test_whole_reviews_give_a_row_an_aspect_and_a_summary(cli, tagger):
    file = save("a.csv", ["id", "review"], *enumerate(REVIEWS))
    options = ["--out", "b.parquet", "--counts", "c.csv", "--any-language"]
    messages = cli("predict", tagger, file, *options).err
    rows = load("b.parquet")
    assert list(dict.fromkeys(row["id"] for row in rows)) == list("012345")
    assert all(row["review"] == (REVIEWS[int(row["id"])] or None) for row in rows[:-1])
    assert (rows[-1]["id"], rows[-1]["review"], rows[-1]["text"]) == ("5", None, None)
    skipped = {row["id"]: row["skipped"] for row in rows if not row["aspect"]}
    assert skipped == {"1": "no text", "2": "no aspect", "3": "no aspect"}

    found = [row for row in rows if row["aspect"]]
    assert all(REVIEWS[int(row["id"])][row["start"] : row["end"]] == row["aspect"] for row in found)
    places = {(row["id"], row["aspect"], row["start"], row["context"]) for row in found}
    assert places == {
        ("0", "soup", 7, f"😀 {SENTENCES[0]}"),
        ("0", "waiter", 29, SENTENCES[1]),
        ("4", "SOUP", 4, REVIEWS[4]),
        ("5", "soup", 4, SENTENCES[0]),
        ("5", "waiter", len(REVIEWS[5]) - 16, SENTENCES[1]),
    }
    assert "Reviews: 6. Opinions: 5. Reviews with none: 3." in messages

    topics = [row for row in load("c.csv") if not row["theme"]]
    counts = [[row[name] for name in ("topic", "negative", "positive")] for row in topics]
    assert counts[:2] == [["soup", "0", "3"], ["waiter", "2", "0"]]


def test_a_raw_review_in_another_language_keeps_its_row(cli, tagger):
    file = save("a.csv", ["review"], [SENTENCES[0]], ["Die Suppe war herrlich"])
    english, german = printed(cli("predict", tagger, file))
    assert (english["aspect"], german["label"]) == ("soup", None)
    assert german["skipped"] == "another language (German)"


def test_a_text_gives_one_object_an_aspect(cli, tagger):
    rows = printed(cli("predict", tagger, "--text", REVIEWS[0]))
    names = ("aspect", "label", "probabilities", "start", "end")
    expected = [[getattr(p, name) for name in names] for p in absc.load(tagger).extract(REVIEWS[0])]
    assert [[row[name] for name in names] for row in rows] == expected != []
    nothing = cli("predict", tagger, "--text", " ")
    assert (nothing.out, "no aspect" in nothing.err) == ("", True)


def test_xml_with_no_aspects_is_raw_reviews(cli, tagger, write):
    sentences = "".join(f"<sentence><text>{text}</text></sentence>" for text in (REVIEWS[4], "👍"))
    rows = printed(cli("predict", tagger, write("a.xml", f"<sentences>{sentences}</sentences>")))
    assert (rows[0]["aspect"], rows[-1]["skipped"]) == ("SOUP", "no aspect")


def test_long_reviews_are_read_a_few_at_a_time(tagger, monkeypatch):
    monkeypatch.setattr(predictor, "_CHUNK_CHARACTERS", 2 * len(SENTENCES[0]))
    documents = iter([Document(SENTENCES[0])] * 5)
    next(absc.load(tagger).predict_documents(documents, extract=True))
    assert len(list(documents)) == 2


def test_a_run_that_cannot_find_aspects_names_the_model_that_can(cli):
    for source in ([save("a.csv", ["review"], ["Good soup."])], ["--text", "Good soup."]):
        assert "model=span can" in cli("predict", CLASSIFIER, *source, "--out=b.csv", code=1).err
    assert not Path("b.csv").exists()


def test_a_run_that_learnt_conflict_predicts_those_rows(cli, train):
    rows = [[f"soup {n}", "soup", 3, ["conflict", "good"][n % 2]] for n in range(10)]
    data = ["data=custom", f"data.train={save('a.csv', ['text', 'aspect', 'to', 'label'], *rows)}"]
    train(*data, "data.labels={conflict:conflict}", "data.columns={end:null}", "trees=position")
    assert all(row["label"] for row in printed(cli("predict", "run", "a.csv")))


def test_given_trees_are_those_of_the_file(cli, train, write):
    def corpus(name, heads):
        aspects = [{"from": 1, "to": 2, "polarity": label} for label in ("positive", "negative")]
        records = [
            {"token": ["the", "soup", "was", f"x{n}"], "head": heads, "aspects": [aspects[n % 2]]}
            | {"deprel": list("abcd")}
            for n in range(10)
        ]
        return write(name, json.dumps(records))

    star, chain = corpus("a.json", [4, 4, 4, 0]), corpus("b.json", [0, 1, 2, 3])
    train("data=custom", f"data.train={star}", "trees=given")
    first, second = (next(absc.load("run").predict_file(file)) for file in (star, chain))
    assert (first.tree.heads, first.tree.labels) == ((3, 3, 3, -1), tuple("abcd"))
    assert second.tree.heads == (-1, 0, 1, 2)
    assert first.probabilities != second.probabilities
    assert "has none" in cli("predict", "run", "--text", "a b", "--aspect", "b", code=1).err
