import runpy
import sys

import pytest

from tests import ROOT

SEALED = {"data_hashes__dev": "validation", "data_hashes__test": "validation"}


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
