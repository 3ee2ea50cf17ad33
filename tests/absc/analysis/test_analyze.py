"""`absc.analyze`, which is also what the command line runs."""

import os
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import absc
from absc import paths
from absc.inference import predictor
from tests import ROOT, pages
from tests.absc.analysis.tables import predictions, review
from tests.absc.analysis.test_summarize import KIND, RUDE, counted
from tests.absc.cli.test_predict import load

ALL = "(all topics)"
SOUP, CAKE = "The soup was cold.", "The cake was lovely."


@pytest.fixture
def sample(cli):
    frame = pandas.read_csv(paths.BUNDLED / "demo" / "reviews.csv").head(40)
    frame.to_csv("reviews.csv", index=False)
    return frame


def as_written(rows):
    return [
        {name: str(cell) if cell not in (None, "") else None for name, cell in row.items()}
        for row in rows
    ]


def test_a_path_a_frame_and_the_command_line_give_equal_counts(cli, sample):
    cli(
        "predict",
        "reviews.csv",
        "--by=shop",
        "--over=date:quarter",
        "--counts=c.csv",
        "--out=b.csv",
    )
    dated = sample.assign(date=pandas.to_datetime(sample["date"])).set_index("shop")
    for reviews in ("reviews.csv", sample, dated, Path("b.csv"), pandas.read_csv("b.csv")):
        analysis = absc.analyze(reviews, by="shop", over="date:quarter")
        assert as_written(analysis.counts) == load("c.csv")
    opinions = pandas.DataFrame(absc.analyze("reviews.csv").opinions)
    assert list(opinions) == list(load("b.csv")[0])
    assert opinions["review_number"].nunique() == len(sample)


def test_a_list_of_texts_gives_rows_a_page_and_a_view(cli):
    texts = [SOUP, None, SOUP, "The cake <script>was</script> was lovely."]
    analysis = absc.analyze(texts, topics={"<b>food</b>": ["soup", "cake"]})
    assert [(row["review_number"], row["label"]) for row in analysis.opinions] == [
        *((1, "negative"), (2, None), (3, "negative"), (4, "positive"))
    ]
    analysis.write_report("report.html")
    assert "What the reviews say" in Path("report.html").read_text("utf-8")
    assert "&lt;b&gt;food&lt;/b&gt;" in analysis._repr_html_()
    Path("report.html").write_text("mine")
    with pytest.raises(absc.InputError, match="overwrite"):
        analysis.write_report("report.html")


@pytest.mark.parametrize(
    ("reviews", "settings", "cause"),
    [
        (pandas.DataFrame({"stars": [1, 5]}), {}, "no column holds the text.*'stars'"),
        (pandas.DataFrame({"review": [SOUP]}), {"text": "body"}, "no column is named 'body'"),
        (pandas.DataFrame({"review": [SOUP]}), {"by": "shop"}, "no column is named 'shop'"),
        ([], {}, "no rows"),
        ([SOUP, 5], {}, "index 1"),
        (7, {}, "got int"),
        (SOUP, {}, "does not exist"),
        ([SOUP], {"txet": "review"}, "txet"),
    ],
)
def test_a_mistake_is_named_before_a_model_is_loaded(no_model, reviews, settings, cause):
    with pytest.raises(absc.InputError, match=cause):
        absc.analyze(reviews, **settings)


def test_an_interrupted_analysis_of_a_list_continues(cli, monkeypatch):
    def extract(self, chunk):
        seen.append(chunk[0].number)
        if seen == [1, 2]:
            raise KeyboardInterrupt
        return original(self, chunk)

    seen, original = [], predictor.Predictor._extract
    monkeypatch.setattr(predictor, "_CHUNK", 1)
    monkeypatch.setattr(predictor.Predictor, "_extract", extract)
    with pytest.raises(KeyboardInterrupt):
        absc.analyze([SOUP, CAKE], counts="c.csv")
    absc.analyze([SOUP, CAKE], counts="c.csv")
    assert (seen, counted("c.csv")[ALL, ""]) == ([1, 2, 2], [2, 2, 1, 1])


def test_many_tables_are_summed_up_as_one(cli):
    reviews = [review(RUDE, shop="York"), review(RUDE, KIND, shop="Hull")]
    tables = [predictions(name, reviews) for name in ("a.csv", "b.xlsx", "c.jsonl")]
    cli("summarize", *tables, "--by=shop", "--counts=d.csv", "--out=all.csv")
    assert counted("d.csv")[ALL, "Hull"] == [3, 3, 3, 3]
    assert [int(row["review_number"]) for row in load("all.csv")] == [1, 2, 2, 3, 4, 4, 5, 6, 6]
    cli("summarize", "all.csv", "--by=shop", "--counts=e.csv")
    assert load("d.csv") == load("e.csv")
    other = predictions("f.csv", [review(RUDE)])
    assert "f.csv: no column is named" in cli("summarize", *tables, other, "--by=shop", code=1).err


def test_the_manuals_lines_predict_on_a_local_cluster(cli, sample):
    (program,) = pages.blocks(pages.section("reviews.md", "## More than one machine"), "python")
    Path("cluster.py").write_text(program)
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "cluster.py"], env=environment, check=True, timeout=300)
    parts = sorted(Path("parts").glob("*.csv"))
    cli("summarize", *parts, "--by=shop", "--counts=c.csv")
    assert len(parts) > 1
    assert load("c.csv") == as_written(absc.analyze(sample, by="shop").counts)
