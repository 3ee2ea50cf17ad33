import csv

import openpyxl
import pytest
from matplotlib.image import imread

from tests import pages, tiny


@pytest.mark.real
def test_two_commands_go_from_raw_reviews_to_the_chart(tmp_path, wheel):
    """Follows docs/reviews.md, with a tiny encoder and the demo corpus in place of downloads."""
    page = pages.section("reviews.md").partition("\n## ")[0]
    reviews = pages.files(page)["reviews.csv"]
    (tmp_path / "reviews.csv").write_text(reviews, encoding="utf-8")
    train, predict = pages.blocks(page, "bash")
    small = f"model.encoder={tiny.save_learner(tmp_path / 'tiny')} trainer.max_epochs=4"
    small += " model.head_learning_rate=0.05 fit.learning_rate=0.002 logger=csv"
    small += " data.source=bundled data.train=demo/train.csv data.test=demo/test.csv"
    wheel.run(tmp_path, "bash", "-e", "-c", f"{train.strip()} {small}\n{predict}")

    header, *cells = openpyxl.load_workbook(tmp_path / "opinions.xlsx").active.values
    rows = [dict(zip(header, row, strict=True)) for row in cells]
    given = {int(row["id"]): row["review"] for row in csv.DictReader(reviews.splitlines())}
    assert {row["id"]: row["review"] or "" for row in rows} == given
    found = [row for row in rows if row["aspect"]]
    assert all(row["review"][row["start"] : row["end"]] == row["aspect"] for row in found)
    summary = csv.DictReader((tmp_path / "aspects.csv").read_text("utf-8-sig").splitlines())
    assert sum(int(row["mentions"]) for row in summary) == len(found) > 0
    assert imread(tmp_path / "aspects.png").std() > 0
