"""What each command does with a path that is taken, and what it leaves on the disk."""

import json
import os
import shutil
import signal
import stat
from pathlib import Path

import pytest

import absc
from tests import STORED

WORDS = STORED / "workspace/words.conllu"
PROBE = ["probe", "data=treebank", "data.path=words.conllu", "trees=right_chain", "logger=csv"]
QUICK = ["trainer.max_epochs=1", "trainer.accelerator=cpu", "logger=csv"]
MINE = '{"mine": true}'


@pytest.fixture(autouse=True)
def _treebank(tmp_path):
    shutil.copyfile(WORDS, tmp_path / "words.conllu")


@pytest.mark.parametrize(
    ("command", "name", "option"),
    [
        (["report", "outputs", "--out", "tables"], "tables/report.md", "--overwrite"),
        (["report", "outputs", "--plot", "a.svg"], "a.svg", "--overwrite"),
        (["show", "good soup", "--trees", "left_chain", "--out", "a.svg"], "a.svg", "--overwrite"),
        ([*PROBE, "save_trees=a.conllu"], "a.conllu", "overwrite=true"),
    ],
)
def test_only_unchanged_output_is_replaced_unasked(cli, write, command, name, option):
    cli(*PROBE)
    cli(*command)
    cli(*command)
    path = write(name, MINE)
    refused = cli(*command, code=1)
    assert (name in refused.err, option in refused.err, refused.out) == (True, True, "")
    assert path.read_text() == MINE
    cli(*command, option)
    assert path.read_text() != MINE


def test_a_plot_from_python_is_guarded(cli, write):
    cli(*PROBE)
    report, path = absc.report("outputs"), write("a.svg", MINE)
    with pytest.raises(absc.InputError, match="overwrite=True"):
        report.plot(path)
    report.plot(path, overwrite=True)
    assert "<svg" in path.read_text()


def test_saved_trees_replace_neither_the_treebank_nor_the_result(cli):
    os.link("words.conllu", "link.conllu")
    for name in ("words.conllu", "link.conllu"):
        assert "the input" in cli(*PROBE, f"save_trees={name}", "overwrite=true", code=1).err
    assert Path("words.conllu").read_bytes() == WORDS.read_bytes()
    assert "Two outputs" in cli(*PROBE, "output_dir=a", "save_trees=a/result.json", code=1).err
    assert "Two outputs" in cli(*PROBE, "-m", "seed=0,1", "save_trees=a.conllu", code=1).err


@pytest.mark.parametrize("name", ["result.json", "job.json", "model.json", "logs/notes.txt"])
def test_a_job_leaves_a_users_files_where_they_are(cli, write, monkeypatch, name):
    path, readme = write(f"mine/{name}", MINE), write("mine/README.md", MINE)
    with monkeypatch.context() as patch:
        patch.setattr(
            "absc.probes.dependency.Dependency.score", None
        )  # The refusal comes before it.
        assert "overwrite=true" in cli(*PROBE, "output_dir=mine", code=1).err
    assert path.read_text() == MINE
    cli(*PROBE, "output_dir=mine", "overwrite=true")
    assert [kept.read_text() for kept in Path("mine").glob(f".replaced/*/{name}")] == [MINE]
    assert readme.read_text() == MINE
    assert "Already finished" in cli(*PROBE, "output_dir=mine").err


def test_a_sweep_keeps_an_edited_report(cli, write):
    cli(*PROBE, "-m", "seed=0")
    assert "The report is in" in cli(*PROBE, "-m", "seed=0").err
    path = write("outputs/report/report.md", MINE)
    assert "was not saved" in cli(*PROBE, "-m", "seed=0").err
    assert path.read_text() == MINE
    cli(*PROBE, "-m", "seed=0", "overwrite=true")
    assert "right" in path.read_text()


def test_an_unwritable_report_stops_a_sweep_before_its_first_job(cli, write):
    write("outputs/report", MINE)
    assert "outputs/report is not a folder" in cli(*PROBE, "-m", "seed=0", code=1).err
    assert not list(Path("outputs").rglob("result.json"))


@pytest.mark.parametrize("command", ["report", "show", "inspect"])
def test_a_command_that_cannot_continue_does_not_say_so(cli, monkeypatch, command):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(f"absc.cli.{command}.run", interrupted)
    assert "starts again" in cli(command, "a", code=128 + signal.SIGINT).err


def test_every_file_follows_the_umask(cli, bert, interrupt):
    job = ["train", "model=bert", f"model.encoder={bert}", *QUICK, "trainer.max_epochs=2"]
    before = os.umask(0o027)
    try:
        cli(*job, "output_dir=made/run")
        interrupt(
            signal.SIGINT,
            json.loads(Path("made/run/result.json").read_text())["details"]["examples"]["train"]
            // 32
            + 2,
        )
        cli(*job, "fit.batch_size=32", "output_dir=made/unfinished", code=128 + signal.SIGINT)
    finally:
        os.umask(before)
    modes = {p.name: stat.S_IMODE(p.stat().st_mode) for p in Path("made").rglob("[!.]*.*")}
    assert modes.keys() >= {"model.safetensors", "weights.pt", "last.ckpt"}
    assert modes == dict.fromkeys(modes, 0o640)
