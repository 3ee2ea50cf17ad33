import re
import runpy
import sys
from functools import cache

import pytest

import absc
from absc.reports.sheets import _gap, _mean
from tests import ROOT, pages

SEALED = {"data_hashes__dev": "validation", "data_hashes__test": "validation"}
# The tables of docs/study.md. A column is its heading, a score, and the source it is set against.
OVERALL = [
    ("Accuracy", "accuracy", None),
    ("Macro-F1", "macro_f1", None),
    ("Δ against `position`", "accuracy", "position"),
    ("Δ against `random`", "accuracy", "random"),
]
BY_LENGTH = [
    ("Up to 15 words", "short/accuracy", "position"),
    ("16 to 30 words", "medium/accuracy", "position"),
    ("Over 30 words", "long/accuracy", "position"),
]
ROBUSTNESS = [
    ("Accuracy", "accuracy", None),
    ("ARS", "ars", None),
    ("Δ ARS against `position`", "ars", "position"),
    ("Δ ARS against `random`", "ars", "random"),
]
BY_REWRITE = [
    ("Original", "original/accuracy", "position"),
    ("Target reversed", "target_reversed/accuracy", "position"),
    ("Others reversed", "others_reversed/accuracy", "position"),
    ("Opposite added", "opposite_added/accuracy", "position"),
]
BY_ASPECTS = [
    ("All", "accuracy", "position"),
    ("One aspect", "one_aspect/accuracy", "position"),
    ("Several aspects", "several_aspects/accuracy", "position"),
    ("Disagreeing aspects", "disagreeing/accuracy", "position"),
]
PAGE = [
    ("mams-test", OVERALL),
    ("mams-test", BY_LENGTH),
    ("arts/laptop", ROBUSTNESS),
    ("arts/restaurant", ROBUSTNESS),
    ("arts/laptop", BY_REWRITE),
    ("arts/restaurant", BY_REWRITE),
    ("semeval/laptop", BY_ASPECTS),
    ("semeval/restaurant", BY_ASPECTS),
    ("little-test", OVERALL),
]


@pytest.fixture
def choose(monkeypatch, capsys, tmp_path):
    def run_script(choice, folder=tmp_path / "runs"):
        monkeypatch.setattr(sys, "argv", ["study_choices.py", choice, str(folder)])
        runpy.run_path(str(ROOT / "scripts/study_choices.py"), run_name="__main__")
        return capsys.readouterr().out.strip()

    return run_script


@pytest.fixture
def add_sources(add):
    """Writes two seeds for each source, whose test set is the validation set."""

    def add_rows(correct_by_source, **changes):
        for source, correct in correct_by_source.items():
            for seed in (0, 1):
                add(source, seed, correct, scores__macro_f1=correct / 100, **SEALED, **changes)

    return add_rows


def named(model):
    return {"row__model": model, "names__model": model, "config__model": {"name": model}}


def test_the_size_is_best_on_validation_data_over_all_sources(add, choose):
    for hidden, correct, by_source in [(8, 90, (0.9, 0.5)), (16, 60, (0.7, 0.8))]:
        for source, score in zip(("position", "spacy"), by_source, strict=True):
            scores = {"accuracy": score, "macro_f1": score}
            add(source, 0, correct, config__model__hidden=hidden, details__validation=scores)
    assert choose("size") == "16"


@pytest.mark.parametrize(("with_random_trees", "chosen"), [(40, "asgcn"), (80, "pwcn")])
def test_a_model_that_tells_trees_apart_goes_before_a_better_one(
    add_sources, choose, with_random_trees, chosen
):
    add_sources({"random": 90, "spacy": 90, "distilled": 90}, **named("pwcn"))
    add_sources({"random": with_random_trees, "spacy": 80, "distilled": 80}, **named("asgcn"))
    assert choose("model") == chosen


def test_the_share_is_where_trees_gain_most_over_position(add_sources, choose):
    add_sources({"position": 50, "random": 50, "spacy": 60}, config__train_share=0.1)
    add_sources({"position": 80, "random": 40, "spacy": 82}, config__train_share=0.25)
    assert choose("share") == "0.1"


def test_nothing_is_chosen_from_an_unfinished_stage(add, add_sources, choose):
    add_sources({"position": 50, "spacy": 60})
    with pytest.raises(SystemExit, match="no choice of model.hidden"):
        choose("size")
    add("random", 0, 40, **SEALED)
    with pytest.raises(SystemExit, match="earlier stage first.*no result for seed 1"):
        choose("size")


@cache
def committed_rows(folder, baseline):
    report = absc.report(
        pages.archived_results() / "study" / folder, baseline=baseline, slices=True
    )
    (table,) = report.tables
    assert not report.problems
    return {row.label: row for row in table.rows}


def page_table(folder, columns):
    def cell(label, score, against):
        row = committed_rows(folder, against or "position")[label]
        if not against or (row.trees == against and not shows_means):
            return _mean(row, score)
        return "" if row.trees == against else _gap(row.baseline, score, row.seeds)

    shows_means = any(against is None for _, _, against in columns)
    rows = committed_rows(folder, "position").values()
    sources = ["position", "random", "spacy", "distilled"]
    lines = [["System", *(heading for heading, _, _ in columns)], ["---"] * (len(columns) + 1)]
    for row in sorted(rows, key=lambda row: (row.family, sources.index(row.trees))):
        name = re.sub(r" model\.hidden=\d+", "", row.label)  # The page's method gives the widths.
        lines.append([name, *(cell(row.label, *column[1:]) for column in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def test_the_study_page_shows_the_committed_results():
    page = (ROOT / "results/study.md").read_text(encoding="utf-8")
    tables = [page_table(folder, columns) for folder, columns in PAGE]
    assert [table for table in tables if table not in page] == []
