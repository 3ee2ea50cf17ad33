import csv
import json
from copy import deepcopy
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from absc.output import escaping
from absc.reports.intervals import paired_difference
from tests import ROOT, STORED


def simulate(generator, seeds, sentences, seed_spread, sentence_spread):
    """Two systems, whose gap varies by seed and by sentence, on two aspects a sentence."""
    numbers = np.repeat(np.arange(sentences), 2)
    gold = generator.integers(3, size=len(numbers))
    gap = 0.03 + generator.normal(0, seed_spread, (seeds, 1))
    gap = gap + generator.choice([-1, 1], sentences)[numbers] * sentence_spread

    def predict(chance):
        is_right = generator.random((seeds, len(gold))) < chance
        return np.where(is_right, gold, (gold + generator.integers(1, 3, is_right.shape)) % 3)

    return gold, numbers, predict(0.6 + gap), predict(0.6)


@pytest.mark.parametrize("score", ["accuracy", "macro_f1"])
@pytest.mark.parametrize("spreads", [(0, 0), (0.06, 0), (0, 0.3), (0.03, 0.2)])
def test_the_interval_covers_the_true_difference(score, spreads):
    # With balanced classes and even errors, both scores have a true difference of 0.03.
    generator = np.random.default_rng(0)
    found = [paired_difference(score, *simulate(generator, 5, 80, *spreads), 3) for _ in range(250)]
    assert 0.91 <= fmean(abs(gap.mean - 0.03) <= gap.margin for gap in found) <= 0.995


def test_with_only_seed_noise_it_is_the_paired_t_interval():
    gold = np.zeros(1000, dtype=int)
    accuracies = np.array([0.2, 0.4, 0.6, 0.8, 1.0])
    ours = (np.arange(1000) % 5 >= 5 * accuracies[:, None] - 0.5).astype(int)
    gap = paired_difference("accuracy", gold, np.arange(1000) // 5, ours, np.ones_like(ours), 2)
    low, high = stats.ttest_1samp(accuracies, 0).confidence_interval()
    assert (gap.mean - gap.margin, gap.mean + gap.margin) == pytest.approx((low, high))


def test_the_f1_difference_matches_scikit_learn():
    gold, numbers, ours, baseline = simulate(np.random.default_rng(0), 1, 50, 0, 0)
    gap = paired_difference("macro_f1", gold, numbers, ours, baseline, 3)
    first, second = (f1_score(gold, side[0], average="macro") for side in (ours, baseline))
    assert (gap.mean, gap.margin) == (pytest.approx(first - second), None)


@pytest.fixture
def add(write):
    """Writes a variation of a stored result."""
    original, written = json.loads((STORED / "run/result.json").read_text()), []

    def add_result(name, seed, correct, **changes):
        result = deepcopy(original)
        result["names"]["trees"] = name
        result["config"] |= {"seed": seed, "trees": {"_target_": name}}
        for path, value in changes.items():
            *groups, key = path.split("__")
            place = result
            for group in groups:
                place = place[group]
            place[key] = value
        gold = result["predictions"]["gold"]
        predicted = [label if n < correct else (label + 1) % 3 for n, label in enumerate(gold)]
        result["predictions"]["predicted"] = predicted
        result["scores"]["accuracy"] = correct / len(gold)
        written.append(write(f"runs/{len(written)}/result.json", json.dumps(result)))

    return add_result


def rows(cli, *options):
    table = csv.DictReader(cli("report", "runs", "--format", "csv", *options).out.splitlines())
    return [row for row in table if row["score"] == "accuracy"]


def test_means_deviations_and_differences(cli, add):
    for seed, correct in enumerate([50, 52, 57]):
        add("mine", seed, correct + 30)
        add("position", seed, correct)
    baseline, mine = rows(cli)
    assert (baseline["system"], baseline["n"], baseline["difference"]) == ("position", "3", "")
    assert float(mine["mean"]) == pytest.approx(0.83)
    assert float(mine["std"]) == pytest.approx(stdev([0.80, 0.82, 0.87]))
    assert 0 < float(mine["low"]) < float(mine["difference"]) == pytest.approx(0.3)
    assert float(rows(cli, "--baseline", "mine")[1]["difference"]) == pytest.approx(-0.3)
    assert "83.0 ± 3.6" in cli("report", "runs").out
    assert "rows are: mine, position" in cli("report", "runs", "--baseline", "x", code=1).err


def test_unlike_runs_are_never_pooled(cli, add):
    add("a", 0, 50)
    add("a", 1, 50, config__protocol="paper")
    add("a", 2, 50, config__vectors__dimensions=7)
    add("a", 3, 50, inputs__vectors="other weights")
    add("a", 4, 50, data_hashes__test="other file")
    add("a", 5, 50, config__fit__learning_rate=0.5)
    add("a", 6, 50, inputs__trees="other encoder")
    found = rows(cli)
    assert [row["n"] for row in found] == ["1"] * 7
    assert len({row["table"] for row in found}) == 5
    assert len({(row["table"], row["system"]) for row in found}) == 7


def test_a_fine_tuned_row_is_named_after_its_encoder(cli, add):
    for encoder in ("FacebookAI/roberta-base", "first/tuned", "second/tuned"):
        add(
            "unused", 0, 50, names__model="bert", config__model={"name": "bert", "encoder": encoder}
        )
    assert [row["system"] for row in rows(cli)] == [
        "roberta-base",
        "tuned model.encoder=first/tuned",
        "tuned model.encoder=second/tuned",
    ]


def test_missing_repeated_and_damaged_runs_are_listed(cli, add, write):
    for name, seed in [("a", 0), ("a", 1), ("b", 1), ("b", 1)]:
        add(name, seed, 50)
    write("runs/cut/result.json", '{"format": 1, "sco')
    write("runs/foreign/result.json", '{"loss": 3}')
    report = cli("report", "runs").out
    for line in ("b has no result for seed 0", "a repeat", "not valid JSON", "not written by absc"):
        assert line in report
    assert "holds no run" in cli("report", write("none/x", "").parent, code=1).err


def test_names_stay_text_in_every_format(cli, add):
    name = "=$a_b$|<i>\x1b"
    add(name, 0, 50)
    add("position", 0, 60)
    assert "\x1b" not in cli("report", "runs", "--out", "out", "--plot", "plot.svg").out
    assert r"=\$a\_b\$\textbar{}\textless{}i\textgreater{}" in Path("out/report.tex").read_text()
    assert r"=\$a_b\$\|\<i\>" in Path("out/report.md").read_text()
    assert ",'=$a_b$" in Path("out/report.csv").read_text()
    assert "=$a_b$|&lt;i&gt;" in Path("plot.svg").read_text()
    assert escaping.spreadsheet(-0.5) == -0.5


@pytest.mark.parametrize("name", ["heldout", "bert", "table5", "table5-root"])
def test_the_results_page_shows_the_committed_results(cli, name):
    report = cli("report", ROOT / "results" / name, "--format", "markdown").out
    tables = [block.strip() for block in report.split("\n\n") if block.startswith("|")]
    page = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    assert tables
    assert [table for table in tables if table not in page] == []
