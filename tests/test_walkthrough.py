"""The commands of docs/reviews.md, from a wheel."""

import csv
from statistics import mode

import openpyxl
import pytest

from tests import pages, tiny


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def opinions(folder):
    """The rows of the output that hold an opinion, once it is seen to have lost no review."""
    header, *cells = openpyxl.load_workbook(folder / "opinions.xlsx").active.values
    rows = [dict(zip(header, row, strict=True)) for row in cells]
    given = [row["review"] for row in table(folder / "reviews.csv")]
    assert list({row["line"]: row["review"] or "" for row in rows}.values()) == given
    named = [row for row in rows if row["aspect"]]
    assert named
    for row in named:
        assert row["review"][row["start"] : row["end"]].replace(" ", "") == row["aspect"].replace(
            " ", ""
        )
    return [row for row in rows if row["label"]]


@pytest.mark.real
def test_the_ready_model_goes_from_the_sample_to_a_report(tmp_path, wheel):
    for commands in pages.blocks(pages.section("reviews.md").partition("\n## ")[0], "bash"):
        wheel.run(tmp_path, "bash", "-e", "-c", f"export HF_HUB_OFFLINE=1\n{commands}")
    rows = opinions(tmp_path)
    # An opinion follows its theme, so a wait for the waiter may stand under another topic.
    for aspect in ("waiter", "staff"):
        assert mode(row["topic"] for row in rows if row["aspect"] == aspect) == "staff"
    assert "Station" in (tmp_path / "report.html").read_text("utf-8")
    assert "2025-12" in {row["group"] for row in table(tmp_path / "counts.csv")}


@pytest.mark.real
def test_a_run_of_ones_own_goes_from_raw_reviews_to_a_report(tmp_path, wheel):
    """With a tiny encoder and the demo corpus in place of downloads."""
    (commands,) = pages.blocks(pages.section("reviews.md", "## Use a model of your own"), "bash")
    train, predict = commands.splitlines()
    small = f"model.encoder={tiny.save_learner(tmp_path / 'tiny')} trainer.max_epochs=4"
    small += " model.head_learning_rate=0.05 fit.learning_rate=0.002 logger=csv"
    small += " data.source=bundled data.train=demo/train.csv data.test=demo/test.csv"
    wheel.run(tmp_path, "bash", "-e", "-c", f"absc sample\n{train} {small}\n{predict}")
    assert opinions(tmp_path)
    assert "What the reviews say" in (tmp_path / "report.html").read_text("utf-8")
