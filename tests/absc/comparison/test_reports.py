import csv
import json
import shutil
from pathlib import Path
from statistics import stdev

import pytest

import absc
from absc.comparison.plot import qualities, source_ticks
from absc.output import escaping
from absc.runs.result import read_result
from tests import STORED, pages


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
    assert len({row["table"] for row in found}) == 3
    assert len({(row["table"], row["system"]) for row in found}) == 7


def test_a_fine_tuned_row_is_named_after_its_encoder(cli, write):
    (path,) = STORED.glob("workspace/runs/bert/*/*/result.json")
    released = json.loads(path.read_text())
    for number, encoder in enumerate(["FacebookAI/roberta-base", "first/tuned", "second/tuned"]):
        released["config"]["model"]["encoder"] = encoder
        write(f"runs/{number}/result.json", json.dumps(released))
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


def test_the_figures_are_those_of_the_release(cli):
    """The golden file is what release 0e1809a printed for the same folder."""
    golden = list(csv.DictReader((Path(__file__).parent / "released.csv").read_text().splitlines()))
    printed = cli("report", pages.archived_results() / "table5", "--format", "csv").out
    assert printed.startswith(",".join(golden[0]))
    found = {(r["table"], r["system"], r["score"]): r for r in csv.DictReader(printed.splitlines())}
    assert len(golden) == 18
    for old in golden:
        new = found[old["table"], old["system"], old["score"]]
        for column, cell in old.items():
            assert new[column] == cell or float(new[column]) == pytest.approx(float(cell))


def test_results_with_no_scores_are_passed_over(cli, add, write):
    add("a", 0, 50)
    adapted = {**read_result(Path("runs/0")).model_dump(), "task": "adapt", "scores": {}, "row": {}}
    write("runs/adapted/result.json", json.dumps({**adapted, "config": {"seed": 0}}))
    report = absc.report("runs")
    assert (len(report.tables), report.problems) == (1, [])
    assert "None of these runs has scores" in cli("report", "runs/adapted").err


@pytest.mark.parametrize(
    "damage",
    [{"predictions__sentence": [0]}, {"details__validation": [1]}, {"scores__macro_f1": "high"}],
)
def test_a_damaged_result_hides_no_other(add, cli, damage):
    add("a", 0, 50)
    add("a", 1, 50, **damage)
    report = absc.report("runs")
    assert report.tables[0].rows[0].seeds == 1
    assert "damaged" in report.problems[0]


@pytest.fixture
def tuned(add):
    """The size that is best on validation data is the worst on test data."""
    for hidden, validation, correct in [(8, 0.6, 90), (16, 0.8, 70), (32, 0.7, 80)]:
        for seed in (0, 1):
            scores = {"accuracy": validation, "macro_f1": validation}
            add("a", seed, correct, config__model__hidden=hidden, details__validation=scores)


def test_hyperparameters_are_ranked_by_validation_scores(cli, tuned):
    _, header, _, *lines = cli("report", "runs").out.splitlines()
    assert header.split()[:5] == ["System", "n", "Val.", "Accuracy", "Val."]
    assert [line.split()[1] for line in lines[:3]] == [f"model.hidden={n}" for n in (16, 32, 8)]
    assert any("ranked by validation Macro-F1" in line for line in lines)
    assert absc.report("runs").tables[0].baseline == "a model.hidden=16"


def test_a_report_of_validation_scores_holds_no_test_score(cli, tuned, add):
    add("a", 0, 90, config__protocol="paper", details__validation={})
    found = rows(cli, "--validation", "--slices")
    assert [(float(row["mean"]), row["difference"]) for row in found] == [
        (v, "") for v in (0.8, 0.7, 0.6)
    ]
    printed = cli("report", "runs", "--validation").out
    assert "split=validation" in printed
    assert "90.0" not in printed
    assert "has no validation scores" in printed


def test_tuning_with_no_validation_data_is_named(cli, add):
    for rate in (0.1, 0.2):
        add("a", 0, 90, config__fit__learning_rate=rate, details__validation={})
    assert "is tuning on the test set" in cli("report", "runs").out


@pytest.fixture
def study(add):
    for model, offset in [("pwcn", 0), ("asgcn", 5)]:
        own = {"row__model": model, "names__model": model, "config__model": {"name": model}}
        for source, correct in [("spacy", 80), ("random", 60), ("position", 70)]:
            for seed in (0, 1):
                add(source, seed, correct + offset + seed, **own)


def test_each_model_is_compared_with_itself_and_with_the_others(cli, study):
    def gaps(*options):
        found = (row for row in rows(cli, *options) if row["difference"])
        return {(r["system"], r["baseline"]): round(100 * float(r["difference"])) for r in found}

    assert gaps("--baseline", "random") == {
        ("pwcn spacy", "pwcn random"): 20,
        ("pwcn position", "pwcn random"): 10,
        ("asgcn random", "pwcn random"): 5,
        ("asgcn spacy", "asgcn random"): 20,
        ("asgcn position", "asgcn random"): 10,
    }
    assert gaps()["asgcn spacy", "asgcn position"] == 10
    assert gaps("--baseline", "pwcn position")["asgcn spacy", "pwcn position"] == 15
    printed = cli("report", "runs", "--format", "markdown").out
    assert "| Model | position | spacy | random |" in printed
    assert "| asgcn | 75.5 ± 0.7 | 85.5 ± 0.7 † | 65.5 ± 0.7 † |" in printed.replace("**", "")


def test_other_models_and_vectors_share_a_table_with_an_interval(cli):
    (table,) = absc.report(
        pages.archived_results() / "heldout", pages.archived_results() / "bert"
    ).tables
    by_label = {row.label: row.differences.get("accuracy") for row in table.rows}
    assert by_label["eisner vectors=bert"].excludes_zero
    assert (
        by_label["eisner vectors=wordpiece"].detectable
        > by_label["eisner vectors=wordpiece"].margin
    )
    assert by_label["roberta-base"].margin is None
    assert 0 < by_label["roberta-base"].sentence_margin < by_label["roberta-base"].mean


def test_span_scores_have_intervals_beside_a_model_without_them(cli, add):
    add("position", 0, 70)
    for name, hits in [("a", [2, 0]), ("b", [2, 2])]:
        for seed in (0, 1):
            counts = {"span_f1": {"hits": hits * 30, "of": [2] * 60}}
            add(name, seed, 70, scores__span_f1=sum(hits) / 4, predictions__counts=counts)
    (table,) = absc.report("runs", baseline="a").tables
    gap = table.rows[2].differences["span_f1"]
    assert gap.mean == 0.5
    assert gap.margin == pytest.approx(2 * 0.5 / 60**0.5, rel=0.15)
    assert "span_f1" not in table.rows[1].differences
    assert "Δ Span F1" in cli("report", "runs", "--baseline", "a", "--plot", "a.svg").out


def test_alarms_are_raised_for_released_results_too(cli, write):
    released = json.loads((STORED / "run/result.json").read_text())
    released["predictions"]["predicted"] = [0] * 100
    write("runs/result.json", json.dumps(released))
    assert "with seed 0 predicts one class, 'negative'" in cli("report", "runs").out
    assert "predicts one class" in cli("report", "runs", "--format", "csv").err


def test_a_model_below_the_majority_class_is_named(cli, add):
    add("poor", 0, 20)
    add("good", 0, 90)
    (warning,) = [line for line in cli("report", "runs").out.splitlines() if "Warning" in line]
    assert "poor with seed 0 does not beat the majority class: its accuracy is 20.0" in warning


def test_a_control_stands_beside_its_source_or_is_named_as_missing(cli, add):
    add("content", 0, 80)
    add("position", 0, 70)
    assert "content_control is missing" in cli("report", "runs").out
    add("spacy", 0, 60)
    add("content_control", 0, 77)
    found = rows(cli)
    assert [row["system"] for row in found] == ["position", "content", "content_control", "spacy"]
    assert float(found[1]["over_control"]) == pytest.approx(0.03)
    assert "missing" not in cli("report", "runs").out


@pytest.fixture
def probes(cli, bert, write):
    """Real probes, on a treebank in which every word hangs from the last."""
    words = ["the", "soup", "and", "the", "good", "fish", "was", "very", "cold"]
    blocks = [
        "".join(
            f"{n}\t{word}\t_\t_\t_\t_\t{size * (n < size)}\tdep\t_\t_\n"
            for n, word in enumerate(words[:size], 1)
        )
        for size in range(3, 10)
    ]
    write("gold.conllu", "\n".join(blocks))
    data = ["data=treebank", "data.path=gold.conllu", f"impact.model={bert}", "logger=csv"]
    return lambda trees: cli("probe", "-m", *data, "output_dir=probes", f"trees={trees}")


def test_probe_rows_are_paired_and_show_the_control_once(probes):
    assert "margin over the control" in probes("content,right_chain").out
    for _ in range(2):
        (table,) = absc.report("probes").tables
        chain, content, control = table.rows
        assert (chain.label, control.label) == ("right_chain", "content_control")
        for score in table.scores:
            gap = content.differences[score]
            assert gap.mean == pytest.approx(content.means[score] - chain.means[score])
            assert gap.margin is not None
            over = content.control.differences[score].mean
            assert over == pytest.approx(content.means[score] - control.means[score])
        probes("content_control")


def test_tree_quality_is_plotted_against_the_sentiment_score(cli, study, probes):
    probes("left_chain,random")
    sentiment, probed = tables = absc.report("runs", "probes").tables
    chain, random = sorted(probed.rows, key=lambda row: row.label)
    quality = qualities(sentiment, tables)[0]
    assert quality.by_source == {"position": chain.means["uuas"], "random": random.means["uuas"]}
    cli("report", "runs", "probes", "--plot", "plot.svg")
    assert "Tree quality: UUAS" in Path("plot.svg").read_text()


def test_sources_of_about_one_quality_share_a_tick():
    places = {"distilled": 70.8, "random": 9.0, "position": 36.4, "spacy": 70.7}
    assert source_ticks(places) == {9.0: "random", 36.4: "position", 70.7: "spacy, distilled"}
    assert source_ticks({"a": 5.0, "b": 5.0}) == {5.0: "a, b"}


def test_an_archive_gives_the_report_of_its_folders(add, tmp_path):
    add("position", 0, 70)
    add("spacy", 0, 80)
    whole, part = (str(absc.report(tmp_path / name)) for name in ("runs", "runs/1"))
    shutil.copytree(tmp_path / "runs/0", tmp_path / "runs/1/.replaced/earlier")
    archive = shutil.make_archive(tmp_path / "kept/results", "zip", tmp_path, "runs")
    assert str(absc.report(archive)) == str(absc.report(tmp_path / "kept")) == whole != part
    for inside in (f"{archive}/runs/1", tmp_path / "kept/runs/1"):
        assert str(absc.report(inside)) == part
    with pytest.raises(absc.InputError, match="not a folder"):
        absc.report(f"{archive}/runs/2")
