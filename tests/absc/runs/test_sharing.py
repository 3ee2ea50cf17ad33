"""The hub's own client and command, against a local server."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import transformers
from huggingface_hub import ModelCard, constants, hf_api

import absc
from tests import pages, tiny
from tests.hub import Hub
from tests.servers import serving
from trees.encoder import checkpoint

TEXT = ("The soup was lovely.", "soup")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub()
    with serving(hub.answer) as hub.address:
        for name, value in {
            "HF_ENDPOINT": hub.address,
            "HF_HOME": tmp_path / "hf",
            "HF_TOKEN": "hf_mock",
            "HF_HUB_DISABLE_XET": 1,
            "HF_HUB_DISABLE_TELEMETRY": 1,
            "HF_HUB_DISABLE_UPDATE_CHECK": 1,
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, str(value))
        # The library read its environment when it was imported.
        for client in (hf_api.api, transformers.utils.hub.hf_api()):
            monkeypatch.setattr(client, "endpoint", hub.address)
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", hub.address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hf/hub"))
        yield hub
    checkpoint._from_hub.cache_clear()


def as_on_another_machine():
    checkpoint._from_hub.cache_clear()
    shutil.rmtree(constants.HF_HUB_CACHE)


def test_a_run_keeps_its_commit_when_the_hub_moves_on(hub, train, bert, tmp_path):
    first = hub.push("me/tiny", Path(bert))
    job = [
        "impact.model=me/tiny",
        "vectors.model=me/tiny",
        "trees=position",
        "trainer.max_epochs=1",
    ]
    assert set(train(*job)["commits"].values()) == {first}
    expected = absc.load("run").predict(*TEXT)

    hub.push("me/tiny", tiny.save("roberta", tmp_path / "other"))
    as_on_another_machine()
    assert absc.load("run").predict(*TEXT) == expected
    pinned = train(*job, f"impact.revision={first}", f"vectors.revision={first}", folder="again")
    assert pinned["inputs"] == json.loads(Path("run/result.json").read_text())["inputs"]


def test_a_run_goes_up_with_the_hubs_tool_and_loads_by_name(hub, train, cli, bert):
    hub.push("me/tiny", Path(bert))
    job = ["model=span", "model.encoder=me/tiny", "trainer.max_epochs=1", "logger=wandb"]
    result = train(*job, drop=("model", "fit"))
    command = re.search(r"^hf (upload .*)", pages.section("training.md"), re.MULTILINE)[1]
    arguments = shlex.split(command.replace("OWNER/NAME", "me/shared"))
    tool = Path(sys.executable).with_name("hf")
    subprocess.run([tool, *arguments], check=True, capture_output=True)

    uploaded = hub.commits["me/shared", hub.heads["me/shared"]]
    assert {name.split("/")[0] for name in uploaded} == {
        *("README.md", "job.json", "model.json", "result.json", "weights.pt", "encoder")
    }
    card = ModelCard(uploaded["README.md"].decode())
    assert card.data.library_name == "absc"
    assert f"{100 * result['scores']['span_f1']:.1f}" in card.text
    assert "model-labelled" in card.text
    assert hub.heads.pop("me/tiny") in card.text

    expected = absc.load("run").predict(*TEXT)
    as_on_another_machine()
    assert absc.load("me/shared").predict(*TEXT) == expected
    pinned = f"me/shared@{hub.heads['me/shared']}"
    printed = cli("predict", pinned, "--text", TEXT[0], "--aspect", TEXT[1])
    assert json.loads(printed.out)["label"] == expected.label


def test_a_name_that_is_nowhere(hub, cli):
    printed = cli("predict", "me/absent", "--text", "a", "--aspect", "a", code=1)
    assert "me/absent is not a folder, and cannot be fetched" in printed.err


def test_a_readme_of_the_users_is_kept(train, write):
    mine = write("run/README.md", "My notes")
    train("trees=position", "trainer.max_epochs=1")
    assert mine.read_text() == "My notes"
