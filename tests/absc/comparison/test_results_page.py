"""The figures in results/*.md are those of the archived runs."""

import csv
import json
import re
import runpy
from statistics import fmean, stdev

import pytest

import absc
from tests import ROOT, pages

SENTIMENT = ["accuracy", "macro_f1"]


def page_rows(name, first_heading):
    page = (ROOT / name).read_text(encoding="utf-8")
    (table,) = [block for block in page.split("\n\n") if block.startswith(f"| {first_heading} |")]
    return [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]


@pytest.fixture
def results():
    return pages.archived_results()


@pytest.fixture
def reported(cli):
    def read(*arguments):
        return list(csv.DictReader(cli("report", *arguments, "--format", "csv").out.splitlines()))

    return read


def points(figure, sign=""):
    return f"{100 * float(figure):{sign}.1f}"


def test_the_table_of_models(reported, results):
    rows = page_rows("results/sentiment.md", "System | Folder")
    assert len(rows) == 7
    for system, folder, *cells in rows:
        records = reported(results / folder.strip("`"))
        own = {record["score"]: record for record in records if f"`{record['system']}`" == system}
        assert cells == [own["accuracy"]["n"], *(points(own[s]["mean"]) for s in SENTIMENT)]


def test_the_table_of_trees(reported, results):
    means = {(r["system"], r["score"]): points(r["mean"]) for r in reported(results / "trees/pud")}
    rows = page_rows("results/trees.md", "`trees=`")
    assert rows
    for source, *cells in rows:
        assert cells == [means[source.strip("`"), score] for score in ("uas", "uuas", "far_edges")]


def test_the_best_attention_head(reported, results):
    (sweep,) = absc.report(results / "study/attention/ewt").tables
    ((head, *cells),) = page_rows("results/trees.md", "Head")
    assert head.strip("`") in sweep.notes[0]
    means = {r["score"]: points(r["mean"]) for r in reported(results / "study/attention/pud")}
    assert cells == [means[score] for score in ("uas", "uuas", "far_edges")]


def test_the_studys_table_on_mams(results):
    _, *grid = absc.report(results / "study/mams").pivot("trees", "model").layout.grid
    expected = [[re.sub(r" ± \S+", "", c).replace("missing", "-") for c in row] for row in grid]
    assert sorted(page_rows("results/study.md", "Trees | pwcn+decay")) == sorted(expected)


def test_the_studys_table_of_soft_structure(results):
    _, *grid = absc.report(results / "study/soft").pivot("trees", "model").layout.grid
    expected = [[cell.split()[0] for cell in row] for row in grid]
    assert sorted(page_rows("results/study.md", "Structure")) == sorted(expected)


def test_the_studys_table_on_a_fine_tuned_encoder(reported, results):
    records = reported(results / "study/encoder-mams")
    means = {r["system"]: points(r["mean"]) for r in records if r["score"] == "accuracy"}
    assert dict(row[:2] for row in page_rows("results/study.md", "Trees | Accuracy")) == means


def test_the_studys_table_on_arts(results):
    _, *grid = absc.report(results / "study/arts").pivot("trees", "data", ["ars"]).layout.grid
    expected = [[cell.split()[0] for cell in row] for row in grid]
    assert sorted(page_rows("results/study.md", "ARS")[:4]) == sorted(expected)


def test_the_table_of_triplets_and_quads(results):
    rows = page_rows("results/opinions.md", "Corpus | Score")
    assert len(rows) == 4
    for corpus, score, ours, *_ in rows:
        kind = score.split()[0].lower()
        folders = results.glob(f"opinions/{kind}s/{corpus.strip('`')}-*/seed-*")
        assert ours == points(fmean(pages.archived_score(f, f"{kind}_f1") for f in folders))


def test_the_table_of_aspects_and_their_labels(results):
    def cell(figures):
        spread = f" ± {points(stdev(figures))}" if len(figures) > 1 else ""
        return points(fmean(figures)) + spread

    rows = page_rows("results/opinions.md", "Runs | Seeds")
    assert rows
    for name, seeds, corpus, *shown, ars in rows:
        folders = sorted(results.glob(f"opinions/{name.strip('`')}/*/seed-*"))
        assert len(folders) == int(seeds)
        key = "mams" if corpus == "MAMS" else f"{corpus.lower()}_xml"
        runs = [json.loads((folder / "result.json").read_text()) for folder in folders]
        scores = [run.get("corpora", {key: run})[key]["scores"] for run in runs]
        columns = [*SENTIMENT, "span_f1", "pair_f1"]
        assert shown == [cell([each[column] for each in scores]) for column in columns]
        if corpus != "MAMS":
            arts = [f"opinions/arts-{corpus.lower()}/{f.parent.name}/{f.name}" for f in folders]
            assert ars == cell([pages.archived_score(folder, "ars") for folder in arts])


def test_the_adapted_encoder(reported, results):
    expected = []
    for system, scores in [
        ("content+fast impact.model=", ["uas", "uuas"]),
        ("eisner vectors=bert vectors.model=", SENTIMENT),
    ]:
        published = f"{system}google-bert/bert-base-uncased"
        records = reported(results / "adapted", results / "bert", "--baseline", published)
        adapted = {r["score"]: r for r in records if r["system"] == f"{system}outputs/adapted"}
        for score in scores:
            gap, low, high = (points(adapted[score][c], "+") for c in ("difference", "low", "high"))
            expected.append([points(adapted[score]["mean"]), f"{gap} ({low}, {high})"])
    assert [cells for _, *cells in page_rows("results/sentiment.md", "Measured")] == expected


@pytest.mark.parametrize(("corpus", "column"), [("laptop", 0), ("restaurant", 2)])
def test_the_gaps_to_the_paper(reported, results, corpus, column):
    ours = {
        (record["system"], record["score"]): float(record["mean"])
        for record in reported(results / "table5")
        if record["table"].startswith(f"data={corpus} ")
    }
    rows = page_rows("results/replication.md", "System | Laptop, paper")
    assert len(rows) == 4
    for system, *cells in rows:
        published, shown = (cell.split(" / ") for cell in cells[column : column + 2])
        assert shown == [
            points(ours[system, score] - float(figure) / 100, "+")
            for score, figure in zip(SENTIMENT, published, strict=True)
        ]


def test_packing_adds_new_results_and_gives_the_same_archive_each_time(tmp_path, write):
    script = runpy.run_path(str(ROOT / "scripts/pack_results.py"))
    for name in ("first/b/result.json", "second/a/result.json", "second/.replaced/result.json"):
        write(name, name)
    write("second/a/model.json", "not a result")
    for archive, folders in [("one.zip", ["first", "second"]), ("two.zip", ["second", "first"])]:
        for folder in folders:
            script["pack"](tmp_path / archive, tmp_path / folder)
    assert (tmp_path / "one.zip").read_bytes() == (tmp_path / "two.zip").read_bytes()

    write("runs/a/result.json", "newer")
    runs = tmp_path / "runs"
    script["unpack"](tmp_path / "one.zip", runs)
    unpacked = {path.parent.name: path.read_text() for path in runs.rglob("*.json")}
    assert unpacked == {"a": "newer", "b": "first/b/result.json"}
