"""The table for a paper, from `absc report --rows --columns`."""

from statistics import fmean, stdev

import pytest

import absc


def on(corpus):
    return {"names__data": corpus, "data_hashes__test": corpus}


def with_model(name):
    return {"row__model": name, "names__model": name, "config__model": {"name": name}}


@pytest.fixture
def table(cli):
    def read(*options):
        lines = cli("report", "runs", *options, "--format", "markdown").out.splitlines()
        header, _, *rows = (line.strip("| ").split(" | ") for line in lines if line[:1] == "|")
        read.notes = " ".join(line for line in lines if line[:1] != "|")
        return [header, *rows]

    return read


@pytest.fixture
def runs(add):
    for seed in range(3):
        add("position", seed, 50 + seed, **on("laptop"))
        add("spacy", seed, 80 + 2 * seed, **on("laptop"))
        add("position", seed, 60 + seed, **on("mams"))
        add("random", seed, 62 - seed, **on("mams"))


def cell(*correct):
    return f"{fmean(correct):.1f} ± {stdev(correct):.1f}"


def test_cells_hold_means_spreads_and_marks_and_say_what_is_missing(runs, table):
    assert table("--rows", "trees", "--columns", "data") == [
        ["Trees", "laptop", "mams"],
        ["position", cell(50, 51, 52), cell(60, 61, 62)],
        ["spacy", f"{cell(80, 82, 84)} †", "missing"],
        ["random", "missing", cell(62, 61, 60)],
    ]
    assert "† marks a paired difference from position whose" in table.notes
    assert table("--rows", "data")[2] == ["mams", cell(60, 61, 62), "missing", cell(62, 61, 60)]


def test_text_and_latex_show_the_same_cells(runs, cli, tmp_path):
    latex = cli("report", "runs", "--rows", "trees", "--format", "latex", "--out", "out").out
    assert r"spacy & 82.0 \textpm{} 2.0 \dag{} & missing \\" in latex
    assert (tmp_path / "out/report.tex").read_text() == latex
    assert "82.0 ± 2.0 †" in str(absc.report("runs").pivot("trees", "data"))


def test_runs_with_other_settings_never_share_a_row_or_a_cell(runs, add, table):
    add("spacy", 0, 70, config__model__hidden=7, **on("mams"))
    add("random", 0, 30, inputs__trees="other", **on("mams"))
    header, *rows = table("--rows", "trees")
    assert header == ["Model", "Trees", "laptop", "mams"]
    assert ["pwcn model.hidden=7", "spacy", "missing", "70.0 (n=1)"] in rows
    shown = [text for row in rows for text in row[2:] if text != "missing"]
    assert len(shown) == 6


def test_a_models_baseline_is_not_marked_for_differing_from_anothers(add, table):
    for seed in range(3):
        for model, correct in {"asgcn": 40, "rgat": 80}.items():
            add("position", seed, correct + seed, **with_model(model))
            add("random", seed, correct - 25 + seed, **with_model(model))
    marks = [["†" in text for text in row[1:]] for row in table("--columns", "trees")[1:]]
    assert marks == [[False, True], [False, True]]


def test_a_caveat_names_its_corpus_and_several_scores_stand_side_by_side(runs, add, table):
    add("gold_opinions", 0, 90, caveats=["an oracle"], **on("mams"))
    header, *_ = table("--scores", "accuracy,macro_f1")
    assert header[1:3] == ["laptop Accuracy", "laptop Macro-F1"]
    assert "Note: an oracle (on mams)." in table.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rows data --columns data", "cannot both be data"),
        ("--scores f1", "accuracy"),
        ("--rows trees --format csv", "A CSV always has"),
    ],
)
def test_an_impossible_layout_is_explained(runs, cli, options, message):
    assert message in cli("report", "runs", *options.split(), code=1).err
