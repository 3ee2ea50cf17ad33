"""From a run's name or folder to a loaded model."""

import re
from pathlib import Path

from absc.inference.exported import HASHES, READY, is_exported
from absc.inference.predictor import Predictor
from absc.install import naming_the_install
from trees.errors import InputError, first_line

_HUB_NAME = re.compile(r"(?P<name>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(@(?P<revision>\S+))?")
_RUN_FILES = ["*.json", "weights.pt", "encoder/*", "inputs/*", "*.onnx", HASHES]


@naming_the_install()
def load(
    run: str | Path | None = None,
    *,
    device: str = "auto",
    trees: str | Path | None = None,
    trust_provider: bool = False,
    any_language: bool = False,
    scheme: str | None = None,
) -> Predictor:
    """Open a training run or an exported model for prediction.

    Args:
        run: its folder, or its name on the Hugging Face hub. The default is the ready model.
        device: `auto`, `cpu`, `cuda` and so on.
        trees: a CoNLL-U file with trees for the new text, in place of the run's own source.
        trust_provider: import the run's tree source or model even if it is from outside absc.
        any_language: also label text in a language that the run was not trained on.
        scheme: of a span run on several corpora, the one whose way of marking to follow. The
            default is the first of those with the most layers.

    Returns:
        A model with `predict`, `extract`, `extract_many` and `predict_file`.
    """
    # Each kind of model imports its own library, and never the other's.
    if not is_exported(folder := locate_run(run)):
        from absc.runs.torch_runtime import TorchRuntime

        return Predictor(TorchRuntime(folder, device, trees, trust_provider), any_language, scheme)
    if trees is not None:
        raise InputError("An exported model uses no trees, so it cannot take yours.")
    if device not in ("auto", "cpu"):
        raise InputError(f"An exported model runs on the CPU, and not on {device!r}.")
    from absc.inference.onnx_runtime import OnnxRuntime

    return Predictor(OnnxRuntime(folder), any_language, scheme)


def locate_run(run: str | Path | None) -> Path:
    """A run's folder, or for None the ready model's.

    `OWNER/NAME[@REVISION]` is on the hub, unless a folder `OWNER` is here.
    """
    if run is None:
        if not is_exported(READY):
            raise InputError(
                f"The ready model is missing from {READY}. Install absc again, or name a run."
            )
        return READY
    named = _HUB_NAME.fullmatch(run) if isinstance(run, str) else None
    if not named or Path(named["owner"]).exists():
        return Path(run).expanduser()
    from huggingface_hub import snapshot_download

    try:
        name, revision = named["name"], named["revision"]
        return Path(snapshot_download(name, revision=revision, allow_patterns=_RUN_FILES))
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        cause = f"cannot be fetched from the Hugging Face hub: {first_line(error)}"
        raise InputError(f"{run} is not a folder, and {cause}") from error
