import json
import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from absc.config import paths
from tests import ROOT, STORED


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


@pytest.mark.parametrize("command", ["train", "probe", "induce"])
def test_the_quick_help_is_what_hydra_prints(cli, command):
    with_override = [sys.executable, "-m", "absc", command, "--help", "seed=0"]
    hydras = subprocess.run(with_override, capture_output=True, text=True, check=True)
    assert cli(command, "--help").out == hydras.stdout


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
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_goes_from_a_csv_to_predictions(tmp_path, source):
    """Follows docs/own-data.md, in an environment that borrows only the dependencies."""
    home, work = tmp_path / "env", tmp_path / "work"
    venv.create(home)
    python = home / "bin" / "python"
    site = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = [python, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--ignore-installed", *offline, package], check=True)
    assert (site / "absc/data/impact/demo-exact/recipe.json").exists()

    work.mkdir()
    environment = os.environ | {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONPATH", None)
    page = (ROOT / "docs" / "own-data.md").read_text().partition("\n## Reference")[0]
    blocks = re.findall(r"```(bash|python)\n(.*?)```", page, re.DOTALL)
    if source == "git":
        blocks = [
            ("bash", "absc train trees=position trainer.max_epochs=1 output_dir=run logger=csv")
        ]
    for language, code in blocks:
        interpreter = ["bash", "-e"] if language == "bash" else [python]
        output = subprocess.check_output([*interpreter, "-c", code], cwd=work, env=environment)
    assert (work / "run" / "result.json").exists()
    if source == "wheel":
        assert len((work / "predictions.csv").read_text().splitlines()) == 4
        assert re.match(rb"positive|negative|neutral", output)
