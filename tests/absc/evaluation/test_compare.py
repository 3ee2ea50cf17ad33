"""`absc compare`."""

import csv
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

import absc
from absc.cli.main import main
from absc.runs.result import read_result

HOSTILE = "=1+1 <script>alert(1)</script> & a <b x=y onload=z \x1b[31m </svg"
ROWS = [  # The text, the aspect, the label and the opinion words.
    ("The soup was not good.", "soup", "negative", "not good"),
    ("The tea, which came with no milk, was lovely.", "tea", "positive", "lovely"),
    ("Great bread. We did not stay.", "bread", "positive", "Great"),
    (f"{HOSTILE} and the pie was cold.", "pie", "negative", "cold"),
    ("We had rice.", "rice", "neutral", ""),
]


@pytest.fixture(scope="module")
def trained_pair(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    with (folder / "test.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "aspect", "label", "opinion"), *ROWS])
    data = ["data=custom", f"data.train={absc.paths.BUNDLED}/demo/train.csv", "data.test=test.csv"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, more in {
            "a": ["trees=position"],
            "b": ["trees=random", "save_model=false"],
        }.items():
            main(["train", *small, *data, *more, "trainer.max_epochs=1", f"output_dir={name}/0"])
    return folder


@pytest.fixture
def rig(cli, trained_pair):
    """Gives a side one run for each seed, which is right where its pattern has a 1."""
    shutil.copytree(trained_pair, ".", dirs_exist_ok=True)

    def set_predictions(side, *patterns):
        for seed, pattern in enumerate(patterns):
            result = read_result(Path(side, "0"))
            result.config["seed"], gold = seed, result.predictions.gold
            result.predictions.predicted = [
                (g + 1 - int(c)) % 3 for g, c in zip(gold, pattern, strict=True)
            ]
            result.write(Path(side, str(seed)))

    set_predictions("a", "00101")
    set_predictions("b", "11011")
    return set_predictions


def test_two_runs_give_their_changes_by_slice(rig, cli):
    found = absc.compare("a/0", "b/0")
    assert [row["aspect"] for row in found.fixed] == ["soup", "tea", "pie"]
    assert [(r["aspect"], r["a"], r["b"]) for r in found.broken] == [
        ("bread", "positive", "negative")
    ]
    counts = {name: (gap.examples, gap.fixed, gap.broken) for name, gap in found.scores.items()}
    assert counts["accuracy"] == (5, 3, 1)
    assert counts["negation/accuracy"] == (2, 2, 0)
    assert counts["near_opinion/accuracy"] == (3, 2, 1)
    assert counts["far_opinion/accuracy"] == (1, 1, 0)
    assert found.scores["accuracy"].difference.mean == pytest.approx(0.4)
    printed = cli("compare", "a", "b").out
    assert "B fixed 3" in printed
    assert "\x1b" not in printed


def test_groups_go_by_most_seeds_and_are_paired_as_in_a_report(rig, cli):
    rig("a", "10001", "00001", "01101", "11111")
    rig("b", "11000", "11010", "10000")
    found = absc.compare("a", "b")
    assert [(r["aspect"], r["a_right"], r["b_right"]) for r in found.fixed] == [
        ("soup", 1, 3),
        ("tea", 1, 2),
    ]
    assert [row["aspect"] for row in found.broken] == ["rice"]
    (table,) = absc.report("a", "b").tables
    assert found.scores["accuracy"].difference == table.rows[1].differences["accuracy"]
    assert "Only one side has seed 3" in cli("compare", "a", "b").err


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data.strip()


def test_the_page_draws_both_structures_and_users_text_stays_text(rig, cli):
    cli("compare", "a", "b", "--out", "page.html")
    page = Elements(Path("page.html").read_text())
    assert (page.tags.count("article"), page.tags.count("svg")) == (4, 8)
    assert page.tags.count("path") == page.tags.count("text") - 8
    assert "script" not in page.tags
    assert "<bx=yonload=z\\u001b[31m</svg" in page.text

    cli("compare", "a", "b", "--out", "changes.csv")
    with Path("changes.csv").open(encoding="utf-8-sig") as file:
        assert [row["text"][:5] for row in csv.DictReader(file)][2] == "'=1+1"


def test_an_outside_source_is_not_imported_without_trust(rig, cli):
    result = json.loads(Path("b/0/result.json").read_text())
    result["config"]["trees"]["_target_"] = "absent.Source"
    Path("b/0/result.json").write_text(json.dumps(result))
    assert "--trust-provider" in cli("compare", "a", "b", "--out", "page.html").err
    assert Elements(Path("page.html").read_text()).tags.count("svg") == 4


def test_evaluations_compare_and_have_the_new_slices(rig, cli):
    scored = absc.evaluate("a/0", "test.csv", out="scored")
    assert scored.details["slices"]["negation"]["examples"] == 2
    assert absc.compare("scored", "scored").scores["accuracy"].difference.p == 1


def test_what_cannot_be_compared_is_explained(rig, cli, trained):
    assert "different test sets" in cli("compare", "a", trained, code=1).err
    assert "different settings" in cli("compare", ".", "b", code=1).err
    assert "must end in .html" in cli("compare", "a", "b", "--out", "x.pdf", code=1).err
    cli("compare", "a", "b", "--out", "test.csv", "--overwrite", code=1)

    Path("test.csv").rename("moved.csv")
    assert "--data" in cli("compare", "a", "b", code=1).err
    assert "B fixed 3" in cli("compare", "a", "b", "--data", "moved.csv").out
    other = absc.paths.BUNDLED / "demo/test.csv"
    assert "is not what a was scored on" in cli("compare", "a", "b", "--data", other, code=1).err
