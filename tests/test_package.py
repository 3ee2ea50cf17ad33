import json
import os
import re
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest

from absc import paths
from tests import ROOT, STORED, pages
from tests.installing import Installed


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["train", "--help"],
        ["inspect", paths.BUNDLED / "demo/test.csv"],
        ["report", STORED],
    ],
)
def test_light_commands_import_no_torch(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "absc", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout
    assert not re.search(r"\| +(torch|transformers|spacy|wandb)$", done.stderr, re.MULTILINE)


@pytest.mark.parametrize("command", ["train", "probe", "induce", "distill"])
def test_the_quick_help_is_what_hydra_prints(cli, command):
    hydras = cli(command, "--help", "seed=0").out  # With an override, Hydra itself answers.
    assert cli(command, "--help").out == hydras != ""


def test_inspect_prints_examples_and_keeps_counts_apart(cli, write):
    file = write("a.csv", "text,aspect,label\nGood fish!,fish,2\nTea,tea,\nx,y,0\n")
    printed = cli("inspect", file, "--labels", "0=bad,2=good", "--skip-invalid")
    assert list(map(json.loads, printed.out.splitlines())) == [
        {"words": ["Good", "fish", "!"], "aspect": [1, 2], "label": "good"},
        {"words": ["Tea"], "aspect": [0, 1], "label": None},
    ]
    assert "1 dropped: aspect not found (first at line 4)" in printed.err


def test_output_is_utf8_in_any_locale(write):
    command = [sys.executable, "-m", "absc", "inspect", write("a", "$T$\ncafé\n1")]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert json.loads(output)["words"] == ["café"]


@pytest.mark.real
def test_an_installed_wheel_goes_from_a_csv_to_predictions(tmp_path, wheel, bert):
    """Follows docs/own-data.md, with a tiny encoder in place of BERT."""
    page = pages.section("own-data.md").partition("\n## Formats")[0]
    tiny = f"impact.model={bert} vectors.model={bert}"
    for commands in pages.blocks(page, "bash"):
        commands = commands.replace("absc train", f"absc train {tiny}")
        wheel.run(tmp_path, "bash", "-e", "-c", commands)
    assert len((tmp_path / "predictions.csv").read_text().splitlines()) == 4
    (code,) = pages.blocks(page, "python")
    assert re.match("positive|negative|neutral", wheel.run(tmp_path, "python", "-c", code))


@pytest.mark.real
def test_the_docs_outside_model_trains_and_predicts_from_a_wheel(tmp_path, wheel, write, small):
    page = pages.section("python.md", "## Add a model")
    for name, content in pages.files(page).items():
        write(name, content)
    (commands,) = pages.blocks(page, "bash")
    commands = commands.replace("logger=csv", " ".join(o for o in small if "hidden" not in o))
    printed = wheel.run(tmp_path, "bash", "-e", "-c", commands)
    assert " passed" in printed
    assert json.loads(printed.splitlines()[-1])["aspect"] == "soup"


@pytest.mark.real
def test_a_package_installed_from_git_has_every_file_and_runs(tmp_path):
    installed = Installed(tmp_path / "env", f"git+{ROOT.as_uri()}")
    homes = {"absc": "absc", "trees": "trees", "configs": "absc/configs", "data": "absc/bundled"}
    listing = ["git", "ls-tree", "-r", "--name-only", "HEAD", *homes]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split()
    places = [homes[top] + f"/{rest}" for top, rest in (name.split("/", 1) for name in names)]
    assert len(places) > 200
    assert [place for place in places if not (installed.site / place).is_file()] == []
    assert "trees: " in installed.run(tmp_path, "absc", "train", "--help")


def test_prediction_imports_nothing_of_training():
    program = (
        "import sys, absc; "
        f"absc.load({str(STORED / 'run')!r}).predict('The soup was good.', 'soup'); "
        "print(*sys.modules)"
    )
    imported = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "absc.inference.predictor" in imported
    assert not imported & {"pytorch_lightning", "hydra", "omegaconf", "wandb", "matplotlib"}


def test_every_imported_package_is_declared():
    def normal(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    sources = (file.read_text() for top in ("absc", "trees") for file in (ROOT / top).rglob("*.py"))
    imports = (
        re.findall(r"(?m)^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?$)", s)
        for s in sources
    )
    modules = {"".join(names) for found in imports for names in found}
    # pytest serves only the contract suites, which users run with it.
    modules -= {*sys.stdlib_module_names, "absc", "trees", "pytest"}
    homes = metadata.packages_distributions()
    assert {normal(homes[module][0]) for module in modules} - set(map(normal, declared)) == set()


def test_the_command_gives_its_version(cli):
    assert cli("--version").out == f"absc {metadata.version('absc')}\n"


def test_the_light_install_asks_for_a_part_of_the_same_packages():
    whole, light = (
        set(tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"])
        for folder in (ROOT, ROOT / "lite")
    )
    assert light < whole


def test_a_missing_package_gives_one_line_with_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, "absc.output.parquet", raising=False)
    printed = cli("predict", "--text", "The soup was cold.", "--out=a.parquet", code=1)
    assert printed.err == "Error: This needs pyarrow. Install it with `pip install pyarrow`.\n"
