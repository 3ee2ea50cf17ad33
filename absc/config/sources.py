"""Tree providers and impact, built from their settings."""

import inspect
import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import trees
from absc.config import paths
from absc.config.settings import Settings, call
from trees.errors import InputError, first_line
from trees.io.storage import digest, file_sha256

if TYPE_CHECKING:
    from trees.encoder.checkpoint import Checkpoint
    from trees.impact.cache import CachedImpact
    from trees.impact.readout import Reading

ENCODER_FOLDER = "encoder"
_BUILT_IN = {f"trees.{name}" for name in trees.__all__}


def encoder_location(name: str) -> str:
    """A `model=bert` run's folder stands for the encoder that it trained."""
    folder = Path(name).expanduser()
    if not any((folder / file).is_file() for file in ("job.json", "model.json")):
        return name
    if not (folder / "model.json").is_file() or not (folder / ENCODER_FOLDER).is_dir():
        raise InputError(f"{name} is not a finished model=bert run, so it holds no encoder.")
    return str(folder / ENCODER_FOLDER)


def open_encoder(name: str) -> "Checkpoint":
    from trees.encoder.checkpoint import open_checkpoint

    return open_checkpoint(encoder_location(str(name)))


def build_impact(settings: Settings, spans: bool = False) -> "CachedImpact":
    options = {**settings, "model": encoder_location(str(settings["model"]))}
    use_shipped = options.pop("shipped", True)
    if not isinstance(use_shipped, bool):
        raise InputError(f"impact.shipped must be true or false; got {use_shipped!r}.")
    masking = call(trees.PerturbedMasking, "impact", options)
    shipped = paths.BUNDLED / "impact" if use_shipped else None
    return trees.CachedImpact(masking, paths.cache_dir() / "impact", shipped, spans)


def build_provider(settings: Settings, spans: bool = False, trust: bool = True) -> Any:
    """Import `_target_` and call it. Without `trust`, only this package's classes are allowed."""
    arguments = dict(settings)
    target = str(arguments.pop("_target_", None))
    if not trust and target not in _BUILT_IN:
        raise InputError(
            f"This run's trees come from {target!r}, which is not part of absc, and loading it "
            "runs its code. If you trust it, pass --trust-provider or trust_provider=True."
        )
    try:
        factory = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import the tree provider {target!r} ({first_line(error)}). Check `_target_`, "
            "and that its module is installed or on PYTHONPATH."
        ) from error
    for key, value in arguments.items():
        if isinstance(value, dict) and "_target_" in value:
            arguments[key] = build_provider(value, spans, trust)
        elif isinstance(value, dict) and key == "impact":
            arguments[key] = build_impact(value, spans)
    return call(factory, "trees", arguments)


def provider_fingerprint(provider: object) -> str | None:
    """What decides the trees beyond the settings: weights, a file, or an outside class's code."""
    own = getattr(provider, "fingerprint", None)
    if type(provider).__module__.startswith("trees."):
        return own
    source = getattr(inspect.getmodule(type(provider)), "__file__", None)
    held = getattr(provider, "__dict__", {}).values()
    encoders = [v.masking.checkpoint.fingerprint for v in held if isinstance(v, trees.CachedImpact)]
    return digest([str(own), source and file_sha256(Path(source)), encoders])


def layer_readings(impact: "CachedImpact", layers: object) -> list["Reading"]:
    """The readings that a `layers` setting asks for."""
    if layers == "all":
        layers = list(range(1, impact.masking.depth + 1))
    if not isinstance(layers, list | None):
        raise InputError(f"layers must be `all` or a list such as [4,8]; got {layers!r}.")
    return [impact.masking.reading_at(layer, impact.reading.metric) for layer in layers or []]
