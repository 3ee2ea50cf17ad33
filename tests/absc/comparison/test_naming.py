import pytest

import absc
from absc.config.compose import from_mapping


@pytest.fixture
def labels(add, tmp_path):
    """The rows' labels, for runs with these settings and these names for their trees."""

    def report(*runs):
        for trees, settings in runs:
            composed = from_mapping("train", settings)
            config = {f"config__{key}": composed.settings[key] for key in ("trees", "model", "fit")}
            choices = {f"names__{key}": composed.choices[key] for key in ("trees", "model")}
            add(trees, 0, 10, **config, **choices, row__model=composed.choices["model"])
        (table,) = absc.report(tmp_path / "runs").tables
        return [row.label for row in table.rows]

    return report


@pytest.mark.parametrize(
    ("trees", "settings", "label"),
    [
        ("eisner+fast", {"impact": "fast"}, "eisner+fast"),
        ("eisner+refined", {"impact": "refined"}, "eisner+refined"),
        (
            "eisner+fast",
            {"impact": "fast", "impact.model": "tuned"},
            "eisner+fast impact.model=tuned",
        ),
        ("eisner+fast", {"impact": "fast", "impact.refine": 2}, "eisner+fast impact.refine=2"),
        ("cle", {"trees": "cle"}, "cle"),
        ("cle", {"trees": "cle", "trees.root": "free"}, "cle root=free"),
        ("content", {"trees": "content", "impact.layer": 3}, "content impact.layer=3"),
        ("eisner", {"model": "asgcn"}, "asgcn eisner"),
        (
            "eisner",
            {"model": "asgcn", "fit.learning_rate": 0.1},
            "asgcn eisner fit.learning_rate=0.1",
        ),
        ("eisner", {"model": "asgcn", "impact.model": "tuned"}, "asgcn eisner impact.model=tuned"),
    ],
)
def test_a_row_names_what_sets_it_apart_from_the_default(labels, trees, settings, label):
    default, other = labels(("eisner", {}), (trees, settings))
    assert (default.removeprefix("pwcn "), other) == ("eisner", label)


def test_custom_data_sets_go_by_their_files(add, tmp_path):
    for name, content in [("hotels.csv", "1"), ("phones.csv", "2"), ("phones.csv", "3")]:
        add("position", 0, 10, config__data__train=name, data_hashes__train=content)
    report = absc.report(tmp_path / "runs")
    hotels, *phones = (table.title for table in report.tables)
    assert hotels.endswith(" data.train=hotels.csv")
    assert all("data.train=phones.csv data#" in title for title in phones)
    assert "data.train=hotels.csv" in str(report.pivot())


def test_folds_of_one_name_and_other_content_are_never_paired(add, tmp_path):
    for name, content in [("position", "a"), ("random", "a"), ("spacy", "b")]:
        folds = {"seeded": ["seed", "data.train"], "templates": {"data.train": "${seed}.csv"}}
        add(name, 0, 10, **folds, data_hashes__train=content)
    tables = absc.report(tmp_path / "runs").tables
    assert [table.sources for table in tables] == [["position", "random"], ["spacy"]]
