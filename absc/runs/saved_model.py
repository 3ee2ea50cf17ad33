"""A trained model in its run's folder: model.json, weights.pt, and copies of local inputs."""

import io
import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import nn

from absc.config.settings import Settings
from absc.config.sources import ENCODER_FOLDER, encoder_location
from absc.models.networks import PairClassifier
from absc.models.pipeline import Pipeline
from absc.runs.formats import FORMAT, read_versioned
from trees.encoder.checkpoint import quiet_transformers
from trees.errors import InputError, first_line
from trees.io.storage import atomic_path, write_json

log = logging.getLogger(__name__)
_LARGE_BYTES = 10**9
_LOCATION_KEYS = ("model", "pipeline", "path")
_WEIGHT_PATTERNS = ("*.safetensors", "*.bin", "*.h5", "*.msgpack", "*.onnx")
_IN_RUN = "in_run"  # {"in_run": "inputs/0/vectors.txt"} stands for a path inside the folder.


@dataclass(frozen=True)
class SavedModel:
    labels: list[str]
    recipe: Settings
    fingerprints: dict[str, str | None]


def save_model(
    folder: Path,
    network: nn.Module,
    pipeline: Pipeline,
    labels: list[str],
    copy_inputs: bool,
) -> None:
    copies: dict[Path, str] = {}

    def store(group: str, key: str, value: Any) -> Any:
        if key not in _LOCATION_KEYS or not isinstance(value, str):
            return value
        source = Path(encoder_location(value)).expanduser().resolve()
        if not source.exists():
            return value
        if not copy_inputs or folder.resolve().is_relative_to(source):
            return str(source)
        if source not in copies:
            copies[source] = f"inputs/{len(copies)}/{source.name}"
            _copy(source, folder / copies[source], with_weights=group != "window")
        return {_IN_RUN: copies[source]}

    # The window needs only a tokenizer, so it comes last and shares a full copy if there is one.
    stored = _map_values(
        dict(sorted(pipeline.recipe.items(), key=lambda item: item[0] == "window")), store
    )
    if isinstance(network, PairClassifier):
        try:
            with quiet_transformers():
                network.encoder.save_pretrained(folder / ENCODER_FOLDER)
        except SafetensorError as error:
            raise OSError(first_line(error)) from error
        pipeline.checkpoint.tokenizer.save_pretrained(folder / ENCODER_FOLDER)
        stored["model"]["encoder"] = {_IN_RUN: ENCODER_FOLDER}

    buffer = io.BytesIO()  # On a full disk, torch's own writer hides the cause.
    torch.save({k: v.cpu() for k, v in _own_part(network).state_dict().items()}, buffer)
    with atomic_path(folder / "weights.pt") as scratch:
        scratch.write_bytes(buffer.getvalue())
    model = SavedModel(labels, stored, pipeline.fingerprints)
    write_json(folder / "model.json", {"format": FORMAT, **vars(model)})


def load_model(folder: Path, device: str) -> SavedModel:
    """The recipe comes back with this machine's paths and device."""
    if not (folder / "model.json").is_file():
        nested = next(folder.glob("[!.]*/*/model.json"), None) or next(
            folder.glob("*/model.json"), None
        )
        hint = f" Did you mean {nested.parent}?" if nested else ""
        raise InputError(f"{folder} is not a finished training run: it has no model.json.{hint}")
    content = read_versioned(folder / "model.json", ("labels", "recipe", "fingerprints"))

    def restore(_group: str, key: str, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"device": device, "memory_mb": None}.get(key, value)
        if not (folder / value[_IN_RUN]).exists():
            raise InputError(f"{folder} is incomplete: it lacks {value[_IN_RUN]}.")
        return str(folder / value[_IN_RUN])

    recipe = _map_values(content["recipe"], restore)
    return SavedModel(content["labels"], recipe, content["fingerprints"])


def load_weights(folder: Path, network: nn.Module) -> None:
    path = folder / "weights.pt"
    try:
        _own_part(network).load_state_dict(torch.load(path, "cpu", weights_only=True))
    except Exception as error:  # Damage can surface from zipfile, pickle or torch.
        raise InputError(f"{path} is missing or damaged, or holds more than weights.") from error


def _own_part(network: nn.Module) -> nn.Module:
    """A fine-tuned encoder is stored apart, in the form that other tools read."""
    return network.output if isinstance(network, PairClassifier) else network


def _map_values(
    settings: Settings, change: Callable[[str, str, Any], Any], group: str = ""
) -> Settings:
    return {
        key: _map_values(value, change, key)
        if isinstance(value, dict) and _IN_RUN not in value
        else change(group, key, value)
        for key, value in settings.items()
    }


def _copy(source: Path, target: Path, with_weights: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_file():
        if (size := source.stat().st_size) > _LARGE_BYTES:
            log.warning("Copying %.1f GB into the run; copy_inputs=false avoids it.", size / 1e9)
        shutil.copyfile(source, target)
        return
    ignore = shutil.ignore_patterns(".*", *(() if with_weights else _WEIGHT_PATTERNS))
    shutil.copytree(
        source, target, ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True
    )
