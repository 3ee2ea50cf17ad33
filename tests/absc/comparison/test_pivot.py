"""The table for a paper, from `absc report --rows --columns`."""

import re
import shutil
import subprocess
from statistics import fmean, stdev

import pytest

import absc
from tests import ROOT


def on(corpus):
    return {"names__data": corpus, "data_hashes__test": corpus}


def with_model(name):
    return {"row__model": name, "names__model": name, "config__model": {"name": name}}


@pytest.fixture
def table(cli):
    def read(*options):
        lines = cli("report", "runs", *options, "--format", "markdown").out.splitlines()
        read.bold = re.findall(r"(?<=\| )\*\*(.*?)\*\*", "\n".join(lines))
        header, _, *rows = (
            line.replace("**", "").strip("| ").split(" | ") for line in lines if line[:1] == "|"
        )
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
    assert r"spacy & \textbf{82.0 \textpm{} 2.0 \dag{}} & missing \\" in latex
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
        ("--columns impact.modle", "No run here reads 'impact.modle'"),
        ("--scores f1", "accuracy"),
        ("--rows trees --format csv", "A CSV always has"),
    ],
)
def test_an_impossible_layout_is_explained(runs, cli, options, message):
    assert message in cli("report", "runs", *options.split(), code=1).err


@pytest.mark.parametrize("rows", ["trees", "data"])
def test_the_best_score_on_each_test_set_is_bold_and_so_is_a_tie(runs, table, rows):
    table("--rows", rows)
    assert sorted(table.bold) == [cell(60, 61, 62), cell(62, 61, 60), f"{cell(80, 82, 84)} †"]


def induced(**impact):
    settings = {"model": "bert", "layer": 1, "precision": "float32", **impact}
    ignored = ["trees.impact.precision"] if "precision" not in impact else []
    return {"config__trees": {"_target_": "induced", "impact": settings}, "ignored": ignored}


def test_any_setting_can_be_an_axis(add, table):
    for correct, (source, model) in enumerate([("eisner", "a"), ("eisner", "b"), ("cle", "b")]):
        add(source, 0, 50 + correct, **induced(model=model))
    assert table("--columns", "impact.model") == [
        ["Trees", "a", "b"],
        ["eisner", "50.0", "51.0"],
        ["cle", "missing", "52.0"],
    ]


def test_numbers_are_in_order_and_an_axis_takes_its_tag_out_of_the_names(add, table):
    for layer in (10, 2):
        add("eisner", 0, 50 + layer, **induced(layer=layer))
        add("eisner+int8", 0, 40 + layer, **induced(layer=layer, precision="int8"))
    header, *rows = table("--rows", "impact.layer", "--columns", "impact.precision")
    assert header == ["impact.layer", "float32", "int8"]
    assert rows == [["2", "52.0", "42.0"], ["10", "60.0", "50.0"]]


def test_a_condition_of_the_data_can_be_an_axis(add, table):
    add("position", 0, 40, config__train_share=0.1)
    add("position", 0, 60, config__train_share=0.5)
    assert table("--columns", "train_share") == [
        ["Trees", "0.1", "0.5"],
        ["position", "40.0", "60.0"],
    ]


def test_holms_method_keeps_a_clear_difference_and_drops_a_marginal_one(add, table):
    for seed in range(5):
        for name, correct in {"position": 50, "clear": 80, "marginal": 58, "same": 50}.items():
            add(name, seed, correct)

    def marked(*options):
        return [name for name, text in table("--rows", "trees", *options)[1:] if "†" in text]

    assert (marked(), marked("--holm")) == (["clear", "marginal"], ["clear"])
    assert "Holm's correction for 3 comparisons" in table.notes


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex")
def test_the_latex_and_the_manuals_references_compile(runs, add, tmp_path):
    add(r"[a]_b & 5% #{$^~\oops<|>", 0, 95, caveats=["100% of $T$"], **on("mams"))
    report = absc.report(tmp_path / "runs")
    tables = report.render("latex") + report.pivot(holm=True).render("latex")
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    end = r"\nocite{*}\bibliographystyle{plain}\bibliography{references}\end{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{tables}\n{end}")
    shutil.copy(ROOT / "docs/references.bib", tmp_path)
    latex = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    for command in (latex, ["bibtex", "paper"], latex):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
        assert "Warning--" not in done.stdout
    assert (tmp_path / "paper.bbl").read_text().count("bibitem") == 7
