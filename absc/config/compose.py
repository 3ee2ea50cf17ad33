"""Hydra's composition of the config groups, without its command line."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import Container, DictConfig, OmegaConf, open_dict
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException

from absc.config import paths
from absc.config.data import XML_CORPORA, XML_FILES
from absc.config.settings import Settings, flatten
from trees.errors import InputError, first_line, require_integer


@dataclass(frozen=True)
class Composed:
    """A job's settings as plain values, and what Hydra knows of where they came from."""

    settings: Settings
    choices: dict[str, str]  # The option taken in each group, as in {"trees": "eisner"}.
    seeded: list[str]  # The dotted names of the settings that follow `seed`.


def resolve(config: DictConfig, hydra: DictConfig) -> Composed:
    """Resolve a config. `hydra` is the node of that name, which knows the choices."""
    require_single_corpora(hydra.overrides.task)
    config = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    if missing := sorted(OmegaConf.missing_keys(config)):
        raise InputError(f"This setting needs a value: {missing[0]}=...")
    plain = _plain(config)
    require_integer("seed", plain["seed"], least=0, most=2**63 - 1)
    reseeded = dict(flatten(_plain(OmegaConf.merge(config, {"seed": plain["seed"] + 1}))))
    seeded = [name for name, value in flatten(plain) if reseeded[name] != value]
    choices = {str(group): str(choice) for group, choice in hydra.runtime.choices.items()}
    if isinstance(plain.get("model"), dict) and plain["model"].get("name") == "span":
        _use_xml(plain, choices)
    return Composed(plain, choices, seeded)


def _use_xml(config: Settings, choices: dict[str, str]) -> None:
    """Make `data=restaurant` the very job that `data=restaurant_xml` is, and so for Laptop."""
    for group, name in (("data", "data"), ("data@also_train", "also_train")):
        if choices.get(group) in XML_CORPORA and config[name]["source"] == "public":
            choices[group] = XML_CORPORA[choices[group]]
            for split in ("train", "dev", "test"):
                config[name][split] = XML_FILES.get(config[name][split], config[name][split])


def require_single_corpora(overrides: Sequence[str]) -> None:
    """Refuse several corpora in one setting, of which Hydra would keep only the last."""
    pairs = [word.lstrip("+").partition("=")[::2] for word in overrides]
    for name in ("data", "data@also_train", "also_train.train"):
        values = {value.strip() for key, value in pairs if key == name}
        is_list = name != "also_train.train" and any(value.startswith("[") for value in values)
        # To repeat `data` is the usual way to change a script's choice.
        if is_list or (name != "data" and len(values) > 1):
            raise InputError(
                f"{name} takes one corpus, and was given {' and '.join(sorted(values))}. A job "
                "trains on data and one data@also_train, so join any more into one file."
            )


def from_overrides(command: str, overrides: Sequence[str]) -> DictConfig:
    """The config that these words of the command line give, with its `hydra` node."""
    with _private_hydra():
        return compose(command, list(overrides), return_hydra_config=True)


def from_mapping(
    command: str, settings: Mapping[str, Any], config_dir: str | Path | None = None
) -> Composed:
    """Compose from the command line's names, with values that are taken as they are."""
    roots = [paths.CONFIGS, *([Path(config_dir).expanduser().resolve()] if config_dir else [])]
    groups = {folder.name for root in roots for folder in root.glob("*/")}
    chosen = {
        name: value
        for name, value in settings.items()
        if name.partition("@")[0] in groups and isinstance(value, str)
    }
    overrides = [f"{group}={quote(choice)}" for group, choice in chosen.items()]
    overrides += [f"hydra.searchpath=[{quote(f'file://{root}')}]" for root in roots[1:]]
    try:
        config = from_overrides(command, overrides)
        for name, value in settings.items():
            if name not in chosen:
                _update(config, name, json.loads(json.dumps(value, default=_as_plain)))
        composed = resolve(config, config.hydra)
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(explain(command, error)) from error
    # A class that stands in for a YAML file gives its own name to the folder and the row.
    for group, value in settings.items():
        if isinstance(value, Mapping) and "_target_" in value:
            composed.choices[group] = composed.settings[group]["_target_"].rpartition(".")[2]
    return composed


def quote(text: str) -> str:
    """The text as a value in an override, whatever characters it holds."""
    return QuotedString(text, Quote.single).with_quotes()


def explain(command: str, error: Exception) -> str:
    """Hydra's or OmegaConf's error in one line."""
    message = first_line(error)
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = str(error.missing_cfg_file).rpartition("/")
        hint = " Slurm needs the `slurm` extra." if choice.startswith("submitit") else ""
        group = group.replace("schedule", "protocol")
        return f"Unknown choice {group}={choice}. Choose from {', '.join(error.options)}.{hint}"
    is_unknown = message.startswith("Could not override '")
    if is_unknown or isinstance(error, ConfigAttributeError | ConfigKeyError):
        name = message.split("'")[1] if is_unknown else getattr(error, "full_key", "")
        return f"Unknown setting {name}. `absc {command} --help` lists the settings."
    if "OverrideParse" in type(error).__name__:
        return f"Cannot read an override ({message}). Write key=value, or \"key='odd value'\"."
    if message.startswith("Ambiguous value"):
        return f"{message}. To run one job for each value, add -m."
    return message


def _update(config: DictConfig, name: str, value: Any) -> None:
    if isinstance(value, dict) and "_target_" in value:  # A class, with all its settings.
        with open_dict(config):
            OmegaConf.update(config, name, value, merge=False)
    else:
        OmegaConf.update(config, name.lstrip("+"), value, force_add=name.startswith("+"))


def _as_plain(value: Any) -> Any:
    """Paths as text, classes by their names, and numpy's numbers as Python's."""
    if isinstance(value, type):
        return f"{value.__module__}.{value.__qualname__}"
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _plain(config: Container) -> Settings:
    """Plain values, by way of JSON, so that the settings are just what a result file will hold."""
    return json.loads(json.dumps(OmegaConf.to_container(config, resolve=True)))


@contextmanager
def _private_hydra() -> Iterator[None]:
    """The caller may be a Hydra application itself."""
    callers = GlobalHydra.instance()
    GlobalHydra.set_instance(GlobalHydra.__new__(GlobalHydra))
    GlobalHydra.instance().clear()
    try:
        # An absolute path, because pkg:// fails in a bare checkout.
        with initialize_config_dir(str(paths.CONFIGS), version_base="1.3"):
            yield
    finally:
        GlobalHydra.set_instance(callers)
