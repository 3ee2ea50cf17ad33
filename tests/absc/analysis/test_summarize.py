"""`absc summarize`, and the same options of `absc predict`."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from absc.output.tables import SUFFIXES
from tests import STORED
from tests.absc.analysis.tables import predictions, review
from tests.absc.cli.test_predict import load, printed, save

RUDE, SLOW = ("waiter", "rude", "negative"), ("waiters", "slow", "negative")
KIND, DEAR = ("staff", "kind", "positive"), (None, "too expensive", "negative")
REVIEWS = [
    review(RUDE, SLOW, KIND, shop="Leeds", date="13/01/2024", topic="mine"),
    review(KIND, DEAR, shop=" leeds", date="01/03/2024", topic="mine"),
    review(KIND, DEAR, shop="York", date="02/03/2024", topic="mine"),
    review(("price", "fair", "positive"), text="=The price was fair.", shop="", date="", topic=""),
    review(text="We went on a Monday.", shop="York", date="03/03/2024", topic=""),
    review(text="", shop="Hull", date="never", topic=""),
]


def counted(path):
    """The counts of each topic in each group."""
    names, rows = ("reviews", "mentioned", "negative", "positive"), load(path)
    return {
        (r["topic"], r["group"] or ""): [int(r[n]) for n in names] for r in rows if not r["theme"]
    }


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_gives_the_same_counts_and_topics(cli, suffix):
    file = predictions(f"a{suffix}", REVIEWS)
    options = ["--by=SHOP", "--over=date:month", "--counts=c.csv", f"--out=b{suffix}"]
    assert "Rows skipped: 1." in cli("summarize", file, *options).err
    counts = counted("c.csv")
    assert {group: row for (topic, group), row in counts.items() if topic == "staff"} == {
        "": [5, 3, 1, 3],
        "Leeds": [2, 2, 1, 2],
        "York": [2, 1, 0, 1],
        "2024-01": [1, 1, 1, 1],
        "2024-03": [3, 2, 0, 2],
    }
    assert (counts["price", ""], counts["price", "(blank)"]) == ([5, 3, 2, 1], [1, 1, 0, 1])
    rows = load(f"b{suffix}")
    topics = [*["staff"] * 4, "price", "staff", "price", "price", None, None]
    assert [row.pop("topic") or None for row in rows] == topics
    for row in rows:
        row["topic"], theme = row.pop("input_topic"), row.pop("theme")
        assert bool(theme) == bool(row["label"])
    assert rows == load(file)


def test_a_group_is_one_however_it_was_typed(cli):
    shops = ["Café", "Café", "Cafe\u0301", "CAFÉ.", "\uff23afé", "Cafe"]
    file = predictions("a.csv", [review(KIND, shop=shop) for shop in shops])
    cli("summarize", file, "--by=shop", "--counts=c.csv")
    sizes = {group: row[0] for (topic, group), row in counted("c.csv").items() if topic == "staff"}
    assert sizes == {"": 6, "Café": 5, "Cafe": 1}


def test_a_sorted_table_with_long_reviews_counts_the_same(cli):
    long = review(RUDE, KIND, text="Well. " * 1000 + "A rude waiter, kind staff.", shop="York")
    file = predictions("a.jsonl", [long, review(RUDE, KIND, shop="Hull"), long])
    cli("summarize", file, "--counts=b.csv", "--by=shop")
    lines = file.read_text().splitlines()
    file.write_text("\n".join(lines[1::2] + lines[::2]))
    cli("summarize", file, "--counts=c.csv", "--by=shop", "--out=c.html")
    assert counted("b.csv") == counted("c.csv")
    assert counted("c.csv")["staff", "York"] == [2, 2, 2, 2]
    assert '<mark class="opinion">kind</mark>' in Path("c.html").read_text()


@pytest.mark.parametrize("padding", ["", "Well. " * 1000])
def test_reviews_that_share_a_line_stay_apart(cli, padding):
    """So they do in two joined tables, and in JSON that was saved on one line."""
    text = f"{padding}A rude waiter, kind staff."
    tables = [
        predictions("a.csv", [review(RUDE, KIND, text=text + end, shop=shop)]).read_bytes()
        for shop, end in (("York", ""), ("York", ""), ("Hull", ""), ("Hull", " Bye."))
    ]
    Path("joined.csv").write_bytes(b"".join(tables))
    cli("summarize", "joined.csv", "--counts=b.csv")
    cli("summarize", "joined.csv", "--counts=c.csv", "--by=shop")
    assert counted("b.csv")["staff", ""] == counted("c.csv")["staff", ""] == [4] * 4
    assert counted("c.csv")["staff", "York"] == [2] * 4


def test_a_labelled_table_counts_repeated_reviews_and_those_with_no_opinion(cli):
    twice = "Good soup, and more good soup."
    rows = [*[["Good soup.", "soup", "pos"]] * 3, *[[twice, "soup", "pos"]] * 2, ["Hm.", "", ""]]
    cli("summarize", save("a.csv", ["text", "aspect", "label"], *rows), "--counts=b.csv")
    assert counted("b.csv")["soup", ""] == [5, 4, 0, 4]


def test_deleting_the_offsets_changes_no_count(cli):
    rows = load(predictions("a.csv", REVIEWS))
    kept = [name for name in rows[0] if name not in ("opinion_spans", "start", "end")]
    save("b.csv", kept, *([row[name] for name in kept] for row in rows))
    cli("summarize", "a.csv", "--counts=c.csv")
    cli("summarize", "b.csv", "--counts=d.csv")
    assert counted("c.csv") == counted("d.csv")


def test_by_takes_the_users_column_and_no_other_of_a_like_name(cli):
    columns = {"Label": "mine", "line": "toys", "method": "post", "input_method": "web"}
    file = predictions("a.csv", [review(RUDE, KIND, **columns)])
    cli("summarize", file, "--counts=b.csv", *(f"--by={name.lower()}" for name in columns))
    assert {row["by"]: row["group"] for row in load("b.csv") if row["by"]} == columns


def test_summing_up_again_replaces_the_topics(cli, write):
    cli("summarize", predictions("a.csv", REVIEWS), "--out=b.csv")
    cli("summarize", "b.csv", "--topics", write("t.yaml", "money: [cost]"), "--out=c.csv")
    assert list(load("c.csv")[0]) == list(load("b.csv")[0])
    assert [row["topic"] for row in load("c.csv")][3:5] == ["other", "money"]


def test_a_labelled_table_is_summed_up_on_the_terminal(cli):
    text = "Rude waiter, rude staff."
    rows = [[text, "waiter", "NEG"], [text, "staff", "NEG"], ["Kind staff.", "staff", "POS"]]
    out = cli("summarize", save("a.csv", ["Sentence", "Term", "Polarity"], *rows)).out
    assert re.search(r"staff +2 +2 +1 \(9.4% to 90.5%\) +1 \(9.4% to 90.5%\)", out)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", [], "is empty"),
        ("text,aspect,label\n", [], "has no rows"),
        ("id,review\n1,The soup was good.\n", [], "absc predict a.csv --report"),
        ("text,aspect,label\nGood soup.,soup,2\n", [], "complaints cannot be told from praise"),
        (None, ["--by=town"], "no column is named 'town'. The columns are .*shop"),
        (None, ["--by=label"], "'label' describes an opinion"),
        (None, ["--over=shop"], "line 2: 'Leeds' in the column 'shop' cannot be read as a date"),
        (None, ["--over=date:hour"], "day, week, month, quarter, year"),
        (None, ["--topics=t.yaml"], "t.yaml does not exist"),
        (None, ["--out=b.pdf"], r"\.html"),
        (None, ["--out=a.csv"], "would overwrite the input"),
    ],
)
def test_bad_input_is_refused_with_its_cause(cli, write, content, options, cause):
    file = predictions("a.csv", REVIEWS) if content is None else write("a.csv", content)
    assert re.search(cause, cli("summarize", file, "--out=b.html", *options, code=1).err)
    assert not Path("b.html").exists()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--by=town", "no column is named 'town'"),
        ("--over=date", "line 3: 'soon'"),
        ("--topics=t.yaml", "not valid YAML"),
    ],
)
def test_predict_finds_a_mistake_before_it_loads_the_model(cli, write, no_model, option, cause):
    write("t.yaml", "price: [cost")
    save("a.csv", ["review", "date"], ["Good soup.", "2024-01-01"], ["Bad soup.", "soon"])
    assert cause in cli("predict", "a.csv", "--report=b.html", option, code=1).err


def test_predict_gives_the_topics_and_report_that_summarize_does(cli, write):
    rows = [["The waiter was rude.", "waiter", "x"], ["The staff were kind.", "staff", "y"]]
    command = ["predict", STORED / "run", save("a.csv", ["text", "aspect", "label"], *rows)]
    assert not cli(*command, "--out=b.csv", "--report=b.html", "--counts=c.csv", "--by=label").out
    cli("summarize", "b.csv", "--counts=d.csv", "--by=label", "--out=d.html")
    assert [row["topic"] for row in load("b.csv")] in (["staff"] * 2, ["waiter"] * 2)
    assert load("c.csv") == load("d.csv")
    assert {row["group"] for row in load("c.csv")} == {None, "x", "y"}
    assert Path("b.html").read_text().replace("a.csv", "b.csv") == Path("d.html").read_text()
    rows = printed(cli(*command, "--topics", write("t.yaml", "people: [staff]")))
    assert [row["topic"] for row in rows] == ["people", "people"]


def test_the_sample_is_saved_and_replaces_no_file_of_the_users(cli):
    cli("sample")
    with Path("reviews.csv").open(encoding="utf-8") as file:
        assert next(csv.reader(file)) == ["shop", "date", "stars", "review"]
    Path("reviews.csv").write_text("mine")
    assert "--overwrite" in cli("sample", code=1).err


def test_summarize_imports_no_heavy_library(tmp_path):
    command = ["summarize", str(predictions(tmp_path / "a.csv", REVIEWS)), "--out=b.html"]
    program = f"import sys, absc.cli.main as m; m.main({json.dumps(command)}); print(*sys.modules)"
    program = f"import os; os.chdir({str(tmp_path)!r}); {program}"
    imported = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "absc.analysis.page" in imported
    assert not imported & {"torch", "transformers", "spacy", "matplotlib"}


def test_a_mistyped_label_is_named(cli):
    rows = [["Good soup.", "soup", "Positive"], ["Bad soup.", "soup", "negatve"]]
    err = cli("summarize", save("a.csv", ["text", "aspect", "label"], *rows)).err
    assert "These labels count as neutral: 'negatve'." in err


def test_a_file_with_no_opinion_gives_an_empty_report(cli):
    file = predictions("a.csv", [review(text="We went on a Monday.", shop="York", date="2024")])
    cli("summarize", file, "--by=shop", "--over=date", "--out=b.html", "--counts=c.csv")
    assert "No review names a problem." in Path("b.html").read_text("utf-8")


def test_json_lines_that_start_with_a_comment_are_refused_as_json(cli, write):
    file = write("b.jsonl", "// Checked.\n" + predictions("a.jsonl", REVIEWS).read_text())
    assert re.search("line 1: .*JSON", cli("summarize", file, code=1).err)
