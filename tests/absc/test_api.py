import json
import sys
from pathlib import Path

import hydra
import pytest
import yaml
from hydra.core.global_hydra import GlobalHydra

import absc
from absc.cli import hydra_app
from tests import STORED, pages
from trees import Tree


@pytest.fixture
def settings(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = (override.split("=") for override in small)
    return {"trees": "position", **{name: yaml.safe_load(value) for name, value in pairs}}


class Hub:
    def __init__(self, at: int):
        self.at = at

    def parse(self, sentences):
        return [Tree([-1 if n == self.at else self.at for n in range(len(s))]) for s in sentences]


def test_a_mapping_is_the_same_job_as_its_command_line(settings, cli, small):
    first, other = absc.train(settings), absc.train({**settings, "seed": 1})
    assert (first.folder.name, other.folder) == ("seed-0", first.folder.with_name("seed-1"))
    stored = json.loads((first.folder / "result.json").read_text())
    assert (first.scores, first.validation) == (stored["scores"], stored["details"]["validation"])
    assert "Already finished" in cli("train", *small, "trees=position").err
    assert absc.train(settings) == first


def test_a_probe_returns_its_scores(settings):
    treebank = {"data": "treebank", "data.path": STORED / "workspace/words.conllu"}
    result = absc.probe({**treebank, "trees": "right_chain", "logger": "csv"})
    # The gold heads are 1, 3, 3, -1, 3, and the chain's are 1, 2, 3, 4, -1.
    assert (result.scores["uas"], result.validation) == (pytest.approx(2 / 5), {})


def test_the_callers_own_hydra_is_left_as_it_was(settings, write):
    config = write("mine/app.yaml", "colour: red")
    with hydra.initialize_config_dir(str(config.parent), version_base="1.3"):
        absc.train(settings)
        assert hydra.compose("app").colour == "red"
    assert not GlobalHydra.instance().is_initialized()


def test_a_class_needs_no_yaml_file(settings):
    result = absc.train({**settings, "trees": {"_target_": Hub, "at": 0}})
    model = absc.load(result.folder, trust_provider=True)
    assert model.predict("a good fish", "fish").tree == Tree([-1, 0, 0])
    assert "-Hub-" in result.folder.parent.name


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"tres": "eisner"}, "Unknown setting tres"),
        ({"model.widht": 3}, "Unknown setting model.widht"),
        ({"trees": "eisnr"}, "Unknown choice trees=eisnr"),
        ({"model.hidden": "big"}, "model.hidden must be"),
        ({"model": {"_target_": Hub}}, "must be a subclass of absc.Model"),
    ],
)
def test_a_wrong_setting_is_named(settings, wrong, message):
    with pytest.raises(absc.InputError, match=message):
        absc.train({**settings, **wrong})


@pytest.mark.parametrize("protocol", ["heldout", "paper"])
def test_a_tuner_gets_the_validation_score_and_never_the_test_score(train, monkeypatch, protocol):
    returned, run_job = [], hydra_app.run_composed
    monkeypatch.setattr(hydra_app, "run_composed", lambda config: returned.append(run_job(config)))
    details = train("trees=position", f"protocol={protocol}")["details"]
    assert returned == [details["validation"]["macro_f1"] if protocol == "heldout" else None]


@pytest.mark.parametrize("example", [0, 1], ids=["sweep", "optuna"])
def test_the_examples_in_the_docs(settings, monkeypatch, capsys, example):
    real, names = absc.train, {}
    monkeypatch.setattr(absc, "train", lambda given: real({**settings, **given}))
    exec(pages.blocks(pages.section("python.md"), "python")[example], names)
    results = [json.loads(path.read_text()) for path in Path("outputs").glob("*/*/result.json")]
    assert len(results) == 4
    if "study" in names:
        best = max(result["details"]["validation"]["macro_f1"] for result in results)
        assert names["study"].best_value == best
    else:
        assert "Macro-F1" in capsys.readouterr().out


def test_an_outside_model_needs_trust_and_its_edit_makes_a_new_job(settings, write, monkeypatch):
    for name, content in pages.files(pages.section("python.md", "## Add a model")).items():
        write(name, content)
    monkeypatch.syspath_prepend(".")
    monkeypatch.delitem(sys.modules, "nearby", raising=False)
    del settings["model.hidden"]
    job = {**settings, "model": "nearby", "output_dir": "run"}
    absc.train(job, config_dir="conf")
    del sys.modules["nearby"]
    with pytest.raises(absc.InputError, match="'nearby.Nearby'.*trust_provider=True"):
        absc.load("run")
    assert "nearby" not in sys.modules
    assert absc.load("run", trust_provider=True).predict("Good fish", "fish").label

    write("nearby.py", Path("nearby.py").read_text() + "\n# Edited.\n")
    absc.train(job, config_dir="conf")
    assert len(list(Path("run/.replaced").iterdir())) == 1


@pytest.mark.parametrize("group", ["model", "vectors", "data"])
def test_a_group_that_is_no_mapping_is_named(group):
    with pytest.raises(absc.InputError, match=group):
        absc.train({group: None})


def test_a_prediction_is_an_opinion_like_those_of_a_document():
    text, model = "The soup was good.", absc.load(STORED / "run")
    predicted = model.predict(text, "soup")
    assert isinstance(predicted, absc.Opinion)
    (example,) = absc.Document(text, (predicted,)).examples()
    assert (example.aspect_words, example.label) == (("soup",), predicted.label)
