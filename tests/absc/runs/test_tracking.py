"""W&B's own client, against a local server."""

import base64
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import wandb
from click.testing import CliRunner
from wandb.cli.cli import cli as wandb_cli

from absc import paths
from absc.runs import tracking
from tests.servers import serving

KEY = "k" * 40
OWN_DATA = ["data=custom", f"data.train={paths.BUNDLED / 'demo/train.csv'}"]
JOB = ["logger=wandb", "trees=position", "trainer.max_epochs=1"]


class Server:
    def __init__(self):
        self.address, self.bodies, self.keys, self.runs = None, [], set(), set()

    def answer(self, method, path, headers, body):
        self.bodies.append(body)
        if credentials := headers.get("Authorization", "").partition("Basic ")[2]:
            self.keys.add(base64.b64decode(credentials).decode().partition(":")[2])
        content = {"data": self._query(**json.loads(body))} if path == "/graphql" else {}
        return 200, {"Content-Type": "application/json"}, json.dumps(content).encode()

    def _query(self, query, variables=None, **_):
        if "upsertBucket" in query:
            entity, project = variables["entity"], variables["project"]
            self.runs.add((entity, project))
            project = {"name": project, "entity": {"name": entity or "me"}}
            run = {"id": "1", "name": variables["name"], "displayName": "run", "project": project}
            return {"upsertBucket": {"bucket": run, "inserted": True}}
        if "createRunFiles" in query:
            files = [{"name": n, "uploadUrl": f"{self.address}/put"} for n in variables["files"]]
            return {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": files}}
        if "createArtifact" in query:
            artifact = {"id": "1", "state": "COMMITTED", "artifactSequence": {}}
            return {"createArtifact": {"artifact": artifact}}
        viewer = {"id": "1", "entity": "me", "username": "me", "teams": {"edges": []}}
        return {"viewer": viewer, "project": None}

    def has_seen(self, text):
        return any(text.encode() in body for body in self.bodies)


@pytest.fixture
def server(tmp_path, monkeypatch):
    seen = Server()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(seen.answer) as seen.address:
        monkeypatch.setenv("WANDB_BASE_URL", seen.address)
        wandb.teardown()
        yield seen
        wandb.teardown()


def wandb_command(*arguments):
    done = CliRunner().invoke(wandb_cli, arguments)
    assert done.exit_code == 0, done.output
    wandb.teardown()  # As if it had been another process.


def tables(folder="run"):
    return {path.name.split("_")[0] for path in Path(folder).rglob("*.table.json")}


def test_a_login_is_found_and_the_project_and_entity_are_wandbs(server, train, monkeypatch):
    wandb_command("login", "--no-verify", KEY)
    monkeypatch.setenv("WANDB_PROJECT", "theirs")
    monkeypatch.setenv("WANDB_ENTITY", "team")
    train(*JOB, *OWN_DATA)
    assert f"W&B run: {server.address}/team/theirs/runs/" in train.err
    assert (server.keys, server.runs) == ({KEY}, {("team", "theirs")})
    assert server.has_seen("nPredictions")  # The confusion matrix did arrive.
    assert not server.has_seen(" the ")


@pytest.mark.parametrize("mode", ["offline", "disabled"])
def test_wandbs_own_switch_keeps_a_run_off_the_network(server, train, monkeypatch, mode):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    wandb_command(mode)
    train(*JOB)
    assert not server.bodies
    assert ("W&B is offline (as asked)" in train.err) == (mode == "offline")
    assert bool(tables()) == (mode == "offline")


def test_the_loggers_settings_come_before_wandbs(server, train, monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    monkeypatch.setenv("WANDB_PROJECT", "theirs")
    wandb_command("offline")
    train(*JOB, "logger.mode=online", "logger.project=mine")
    assert server.has_seen(" the ")  # The demo corpus is public.
    assert {project for _, project in server.runs} == {"mine"}


def test_own_text_is_logged_if_asked_and_no_key_means_offline(server, train):
    train(*JOB, *OWN_DATA, "logger.text=true")
    assert "W&B is offline (no credentials)" in train.err
    assert (server.bodies, tables()) == ([], {"confusion", "predictions"})


def test_no_local_path_is_sent(server, train, write, monkeypatch, tmp_path):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    write("clients/reviews.csv", (paths.BUNDLED / "demo/train.csv").read_bytes())
    train(*JOB, "data=custom", "data.train=clients/reviews.csv", folder="clients/run")
    assert server.has_seen("reviews.csv")
    folders = [tmp_path.parent, sys.prefix, paths.CONFIGS.parent, "clients/"]
    assert [folder for folder in folders if server.has_seen(str(folder))] == []


def test_curves_are_drawn_against_the_training_step(server, train, monkeypatch):
    defined = []
    monkeypatch.setattr(wandb.Run, "define_metric", lambda _, *a, **k: defined.append((a, k)))
    train(*JOB)
    assert (("*",), {"step_metric": "trainer/global_step", "step_sync": True}) in defined


def test_the_sync_command_needs_no_path_from_the_working_folder(tmp_path, monkeypatch):
    """On Windows there is none to another drive."""
    said, folder = [], tmp_path / "elsewhere/wandb/run"
    run = SimpleNamespace(dir=folder / "files", finish=lambda **_: None)
    monkeypatch.setattr("wandb.init", lambda **_: run)
    monkeypatch.setattr(tracking.log, "info", lambda *parts: said.append(parts[-1]))
    for home in (tmp_path, Path(__file__).parent):
        monkeypatch.chdir(home)
        with tracking.open_tracker(tracking.LoggerConfig(name="wandb", mode="offline"), folder):
            pass
    assert said == ["elsewhere/wandb/run", str(folder)]
