import json
import re
import struct
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from joblib.externals.loky import get_reusable_executor
from omegaconf import OmegaConf
from wandb.proto.wandb_internal_pb2 import Record

import absc
from absc import paths
from absc.config.compose import from_mapping
from absc.jobs.runner import create_job
from tests import pages


def results(folder):
    return [json.loads(path.read_text()) for path in sorted(Path(folder).glob("*/*/result.json"))]


def wandb_records(path):
    """A .wandb file is a LevelDB log: 32 KiB blocks of fragments, after a 7-byte header."""
    data, at, pending = path.read_bytes(), 7, b""
    while at + 7 <= len(data):
        if (left := -at % 32768) < 7 and left:
            at += left
            continue
        _, size, kind = struct.unpack_from("<IHB", data, at)
        pending += data[at + 7 : at + 7 + size]
        at += 7 + size
        if kind in (1, 4):  # A whole record, or the last fragment of one.
            yield Record.FromString(pending)
            pending = b""


def read_wandb(folder):
    (path,) = Path(folder).glob("wandb/offline-run-*/*.wandb")
    records = list(wandb_records(path))

    def values(items):
        return {
            item.key or "/".join(item.nested_key): json.loads(item.value_json) for item in items
        }

    run = next(record.run for record in records if record.HasField("run"))
    return {
        "group": run.run_group,
        "config": values(run.config.update),
        "history": [values(r.history.item) for r in records if r.HasField("history")],
        "summary": values(item for record in records for item in record.summary.update),
        "exits": [record.exit.exit_code for record in records if record.HasField("exit")],
        "tables": {
            file.name.split("_")[0]: json.loads(file.read_text())
            for file in path.parent.glob("files/media/table/*.json")
        },
    }


def test_a_sweep_logs_one_offline_run_a_job_and_its_table(cli, small):
    printed = cli("train", "-m", *small, "logger=wandb", "trees=position,random", "seed=0,1")
    assert printed.err.count("wandb sync outputs/") == 5
    assert re.search(r"random +2 +\d+\.\d ± ", printed.out)
    runs = [read_wandb(folder) for folder in sorted(Path("outputs").glob("*/seed-*"))]
    assert runs[0]["group"] == runs[1]["group"] != runs[2]["group"] == runs[3]["group"]
    for run, result in zip(runs, results("outputs"), strict=True):
        assert run["exits"] == [0]
        assert {key: run["config"][key] for key in result["config"]} == result["config"]
        assert sum("validation/macro_f1" in step for step in run["history"]) == 2
        assert run["summary"]["test/accuracy"] == result["scores"]["accuracy"]
        assert sum(row[-1] for row in run["tables"]["confusion"]["data"]) == 100
        hits = sum(row[2] == row[3] for row in run["tables"]["predictions"]["data"])
        assert hits / 100 == pytest.approx(result["scores"]["accuracy"])
    assert len(read_wandb("outputs/report")["tables"]["summary"]["data"]) == 4


def test_the_csv_logger_needs_no_wandb(train, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    train("trees=position")
    assert "validation/macro_f1" in Path("run/logs/version_0/metrics.csv").read_text()


def test_the_wandb_sweep_file_gives_commands_that_run(cli, small):
    sweep = OmegaConf.to_container(OmegaConf.load(paths.CONFIGS / "wandb_sweep.yaml"))
    grid = {key: p.get("values") or [p["value"]] for key, p in sweep["parameters"].items()}
    assert len(grid["seed"]) == 5
    for key in ("data", "trees"):
        assert all((paths.CONFIGS / key / f"{name}.yaml").exists() for name in grid[key])
    macros = {"${env}": [], "${args_no_hyphens}": [f"{key}={grid[key][-1]}" for key in grid]}
    program, *arguments = [word for part in sweep["command"] for word in macros.get(part, [part])]
    assert program == "absc"
    cli(*arguments, *small, "data=demo", "logger=wandb")
    (folder,) = Path("outputs").glob("*eisner*/seed-4")
    assert sweep["metric"]["name"] in read_wandb(folder)["summary"]


def test_a_failed_job_stops_no_other_and_a_second_sweep_does_only_the_rest(cli, small, write):
    sweep = ["train", *small, "trees=conllu", "trees.path=late,early", "-m"]
    cli("induce", small[0], "trees=position", "save_trees=early")
    assert "failed: late does not exist" in cli(*sweep, code=1).out
    assert len(results("outputs")) == 1
    cli("induce", small[0], "trees=random", "save_trees=late")
    again = cli(*sweep)
    assert again.err.count("skipped") == again.err.count("Epoch 1") == 1
    assert "Failed" not in again.out
    Path("late").rename("away")
    assert "an earlier result, as its rerun failed" in cli(*sweep, code=1).out
    Path("away").rename("late")
    assert "Failed" not in cli(*sweep).out


def test_a_pinned_seed_is_a_setting_like_any_other(cli, small):
    printed = cli("train", "-m", *small, "trees=random", "trees.seed=0", "seed=0,1")
    assert re.search(r"random +2 ", printed.out)


@pytest.mark.parametrize("data", ["custom", "[custom,demo]"])
def test_a_sweep_over_folds_gets_one_table(cli, small, write, data):
    header, *rows = (paths.BUNDLED / "demo/train.csv").read_text().splitlines()
    for seed in (0, 1):
        write(f"folds/train{seed}.csv", "\n".join([header, *rows[seed * 60 : 60 + seed * 90]]))
    job = [f"data={data}", "data.train=folds/train${seed}.csv", "trainer.max_epochs=1"]
    printed = cli("train", "-m", *small, *job, "trees=position,random", "seed=0,1").out
    assert "missing" not in printed
    assert "has no result" not in printed
    table = absc.report("outputs").tables[0]
    assert "data.train=folds/train${seed}.csv" in table.title in printed
    assert [(row.label, row.seeds) for row in table.rows] == [("position", 2), ("random", 2)]
    position, random = (row.means["accuracy"] for row in table.rows)
    assert table.rows[1].differences["accuracy"].mean == pytest.approx(random - position)


def test_two_paths_that_follow_the_seed_are_two_jobs():
    def folder(path, seed):
        settings = {"data": "custom", "data.train": path, "seed": seed}
        return create_job("train", from_mapping("train", settings), True).folder.parent

    assert folder("a${seed}", 0) == folder("a${seed}", 1) != folder("b${seed}", 1)


def test_jobs_that_never_started_are_reported_as_missing(cli, small, monkeypatch):
    def stop(job):
        raise KeyboardInterrupt

    monkeypatch.setattr("absc.jobs.train.train", stop)
    cli("train", "-m", *small, "trees=position,random", code=130)
    assert cli("report", "outputs").out.count(": missing") == 2


@pytest.fixture
def launcher(request):
    """The overrides that choose a launcher, whose workers end with the test."""
    if request.param == "joblib":
        # Joblib keeps its workers for the next sweep, so each pays for its imports once.
        yield ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
        get_reusable_executor(reuse=True).shutdown()
    else:
        yield [f"hydra/launcher={request.param}"]


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"], indirect=True)
def test_launchers(cli, small, tmp_path, monkeypatch, launcher):
    monkeypatch.setenv("ABSC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    def absc(*arguments):
        return cli(*arguments, "-m", *launcher).out

    def entries():
        return {
            path: path.stat().st_mtime_ns for path in (tmp_path / "cache/impact").rglob("*.npz")
        }

    absc("induce", small[0], "shards=2", "shard=0,1")
    induced = entries()
    assert len(induced) == 296
    # Each worker pays for its imports, and the shards have shown that two of them work.
    assert re.search(r"eisner +1 ", absc("train", *small, "seed=0"))
    assert entries() == induced


def test_sigterm_stops_a_joblib_sweeps_workers_and_the_sweep_resumes(cli, small, tmp_path):
    job = ["train", "-m", *small, "trees=position", "seed=0,1", "trainer.max_epochs=6"]
    job += ["fit.patience=6"]
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    with subprocess.Popen([sys.executable, "-m", "absc", *job, *launcher]) as sweep:
        while not list(tmp_path.rglob("last.ckpt")):
            assert sweep.poll() is None
            time.sleep(0.1)
        family = psutil.Process(sweep.pid).children(recursive=True)
        sweep.terminate()
    assert sweep.returncode == 143
    assert len(family) >= 2
    assert not psutil.wait_procs(family, timeout=20)[1]
    assert len(results("outputs")) < 2
    again = cli(*job)
    assert len(results("outputs")) == 2
    assert again.err.count("Epoch 1:") < 2 == again.err.count("Epoch 6:")


def test_the_guide_to_a_new_provider(cli, small, write, monkeypatch, tmp_path):
    guide = pages.section("python.md", "## Add a tree source")
    for name, content in pages.files(guide).items():
        write(name, content)
    command = re.search(r"PYTHONPATH=\. absc (.*)", guide)[1].split()
    monkeypatch.syspath_prepend(tmp_path)
    assert re.search(r"star +2 ", cli(*command, *small).out)
    (run,) = Path("outputs").glob("*star*/seed-0")
    text = ["predict", run, "--text", "good fish", "--aspect", "fish"]
    assert "--trust-provider" in cli(*text, code=1).err
    assert '"label"' in cli(*text, "--trust-provider").out
