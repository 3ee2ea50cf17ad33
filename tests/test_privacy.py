"""No dependency reports to its maker, or stores an id for this machine."""

import os
import subprocess
import sys

from tests import ROOT


def run_as_new_user(home, *arguments):
    """Without `CI` and the like, which ONNX Runtime takes for an opt-out."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    environment = kept | {"HOME": str(home), "USERPROFILE": str(home), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_a_prediction_leaves_an_empty_home_folder_empty(tmp_path):
    printed = run_as_new_user(tmp_path, "-m", "absc", "predict", "--text", "The soup was cold.")
    assert '"soup"' in printed.stdout
    assert list(tmp_path.rglob("*")) == []


def test_the_hub_and_wandb_are_told_to_report_nothing(tmp_path):
    program = (
        "import absc, huggingface_hub.constants as hub, wandb.env as wandb;"
        "print(hub.HF_HUB_DISABLE_TELEMETRY, wandb.error_reporting_enabled())"
    )
    assert run_as_new_user(tmp_path, "-c", program).stdout.split() == ["True", "False"]
