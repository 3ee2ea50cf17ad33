"""W&B's own client, against a local server."""

import base64
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import wandb
from click.testing import CliRunner
from wandb.cli.cli import cli as wandb_cli

from absc.config import paths
from tests.servers import serving

KEY = "k" * 40
OWN_DATA = ["data=custom", f"data.train={paths.BUNDLED / 'demo/train.csv'}"]
JOB = ["logger=wandb", "trees=position", "trainer.max_epochs=1"]


@pytest.fixture
def server(tmp_path, monkeypatch):
    seen = SimpleNamespace(requests=0, keys=set(), runs=[], address=None)

    def answer(method, path, headers, body):
        seen.requests += 1
        if credentials := headers.get("Authorization", "").partition("Basic ")[2]:
            seen.keys.add(base64.b64decode(credentials).decode().partition(":")[2])
        data = {"viewer": {"id": "1", "entity": "me", "username": "me", "teams": {"edges": []}}}
        if b"upsertBucket" in body:
            given = json.loads(body)["variables"]
            seen.runs.append((given["entity"], given["project"]))
            project = {"name": given["project"], "entity": {"name": given["entity"] or "me"}}
            bucket = {"id": "1", "name": given["name"], "displayName": "run", "project": project}
            data = {"upsertBucket": {"bucket": bucket, "inserted": True}}
        return 200, {"Content-Type": "application/json"}, json.dumps({"data": data}).encode()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(answer) as seen.address:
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
    assert (server.keys, set(server.runs)) == ({KEY}, {("team", "theirs")})
    assert tables() == {"confusion"}


@pytest.mark.parametrize("mode", ["offline", "disabled"])
def test_wandbs_own_switch_keeps_a_run_off_the_network(server, train, monkeypatch, mode):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    wandb_command(mode)
    train(*JOB)
    assert server.requests == 0
    assert ("W&B is offline (as asked)" in train.err) == (mode == "offline")
    assert bool(tables()) == (mode == "offline")


def test_the_loggers_settings_come_before_wandbs(server, train, monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    monkeypatch.setenv("WANDB_PROJECT", "theirs")
    wandb_command("offline")
    train(*JOB, "logger.mode=online", "logger.project=mine")
    assert {project for _, project in server.runs} == {"mine"}


def test_own_text_is_logged_if_asked_and_no_key_means_offline(server, train):
    train(*JOB, *OWN_DATA, "logger.text=true")
    assert "W&B is offline (no credentials)" in train.err
    assert (server.requests, tables()) == (0, {"confusion", "predictions"})
