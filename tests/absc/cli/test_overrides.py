import json
from pathlib import Path

import pytest

from absc import paths
from absc.cli.hydra_app import for_hydra
from absc.config.compose import from_overrides

NAMES = [
    *("my reviews.csv", "reviews (1).csv", "[old] a.csv", "{a}.csv", "a,b.csv", "a, b.csv"),
    *("Ann's.csv", "'a'", 'say "so".csv', "données.csv", "评论.csv", "a=b.csv", "a#1 & 2.csv"),
    *("$x.csv", "C:\\data\\a b.csv", "a\\", " a.csv", "2024", "1e3", "1.50", "true", "a:b*.csv"),
]
SETTINGS = {
    "train": [
        *("output_dir", "data.train", "data.dev", "data.test", "impact.model"),
        *("vectors.path", "trees.path"),
    ],
    "probe": ["data.path"],
    "induce": ["save_trees"],
    "adapt": ["encoder.model"],
}
GROUPS = {"train": ["vectors=file", "trees=conllu"], "probe": ["data=treebank"]}


@pytest.mark.parametrize("name", NAMES)
def test_a_file_name_reaches_its_setting_as_typed(write, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(name, "")
    typed = for_hydra([f"data.train={name}"])
    assert str(from_overrides("train", typed).data.train) == name


@pytest.mark.parametrize("command", SETTINGS)
def test_every_path_setting_is_quoted_even_if_nothing_is_there_yet(command):
    name, keys = "Zoë's (new), [a].csv", SETTINGS[command]
    typed = for_hydra([*GROUPS.get(command, []), *(f"{key}={name}" for key in keys)])
    config = from_overrides(command, typed)
    for key in keys:
        group, _, last = key.rpartition(".")
        assert (config[group] if group else config)[last] == name


def test_hydras_own_syntax_still_works():
    kept = ["data.dev=null", "data.train='a b.csv'", "output_dir=runs/${seed}", "seed=0,1"]
    assert for_hydra(kept) == kept
    assert for_hydra(["data.train=a.csv,b.csv", "-m"]) == ["-m", "data.train=a.csv,b.csv"]


def test_a_sweep_over_awkward_names(cli, small, write):
    names = ["Zoë's (1).csv", "b [2].csv"]
    for name in names:
        write(name, (paths.BUNDLED / "demo/train.csv").read_bytes())
    job = ["data=custom", f"data.train={','.join(names)}", "output_dir=my runs (é)"]
    cli("train", "-m", *small, *job, "trees=position", "trainer.max_epochs=1")
    results = [json.loads(path.read_text()) for path in Path("my runs (é)").rglob("result.json")]
    assert sorted(result["config"]["data"]["train"] for result in results) == names
