"""Hydra's composition of the config groups, without its command line."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import Container, DictConfig, OmegaConf, open_dict
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException

from absc import paths
from absc.config.settings import Settings, flatten
from trees.errors import InputError, first_line, require_integer

_MARK = 2**63 + 1  # No job has this seed, so it shows where the seed went.


@dataclass(frozen=True)
class Composed:
    """A job's settings as plain values, and what Hydra knows of where they came from."""

    settings: Settings
    choices: dict[str, str]  # The option taken in each group, as in {"trees": "eisner"}.
    seeded: list[str]  # The dotted names of the settings that follow `seed`.
    templates: dict[str, str]  # Those of them that are paths, with `${seed}` in place of the seed.
    named: set[str] = field(compare=False)  # The groups and settings that the user gave.


def overrides_of(hydra: DictConfig) -> list[str]:
    """The overrides as they were written. To read them from the node would fill in `${seed}`."""
    return list(map(str, OmegaConf.to_container(hydra.overrides.task, resolve=False) or ()))


def resolve(config: DictConfig, hydra: DictConfig) -> Composed:
    """Resolve a config. `hydra` is the node of that name, which knows the choices."""
    config = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    choices = {str(group): str(choice) for group, choice in hydra.runtime.choices.items()}
    overrides = overrides_of(hydra)
    if names := _listed_corpora(overrides):
        _compose_corpora(config, names, hydra)
    if OmegaConf.select(config, "trees._target_") == "trees.Ensemble" and "sources" in config.trees:
        _compose_members(config.trees, hydra)
    if missing := sorted(OmegaConf.missing_keys(config)):
        name = re.sub(r"^other_data\.[^.]+", "data", missing[0])
        raise InputError(f"This setting needs a value: {name}=...")
    plain = _plain(config)
    require_integer("seed", plain["seed"], least=0, most=2**63 - 1)
    reseeded = dict(flatten(_plain(OmegaConf.merge(config, {"seed": _MARK}))))
    seeded = [name for name, value in flatten(plain) if reseeded[name] != value]
    templates = {
        name: str(reseeded[name]).replace(str(_MARK), "${seed}")
        for name in seeded
        if isinstance(reseeded[name], str | list)
    }
    if names:  # Hydra records no choice for a list.
        choices["data"] = "+".join(names)
    named = {override.partition("=")[0].lstrip("+") for override in overrides}
    return Composed(plain, choices, seeded, templates, named)


def _listed_corpora(overrides: Sequence[str]) -> list[str]:
    """The names in `data=[a,b,c]`, or none. To repeat `data` changes a script's choice."""
    parsed = OverridesParser.create().parse_overrides(list(overrides))
    values = [override.value() for override in parsed if override.key_or_group == "data"]
    if values and values[-1] == []:
        raise InputError("data=[] lists no corpus.")
    return distinct_corpora(values[-1]) if values and isinstance(values[-1], list) else []


def distinct_corpora(listed: Sequence[object]) -> list[str]:
    """The names of these corpora, of which none may come twice."""
    names = list(map(str, listed))
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"data lists {repeated[0]} twice. To weigh it, use data_weights.")
    return names


def _compose_corpora(config: DictConfig, names: list[str], hydra: DictConfig) -> None:
    """Put the first corpus in `data` and the rest in `other_data`. Hydra has merged them all.

    A `data.*` override is for `custom`, or if that is not listed, for every corpus.
    """
    overrides = [word for word in overrides_of(hydra) if word.lstrip("+~").startswith("data.")]
    search = _search_path(hydra)
    corpora = {}
    for name in names:
        changes = overrides if name == "custom" or "custom" not in names else []
        corpora[name] = from_overrides("train", [f"data={quote(name)}", search, *changes]).data
    with open_dict(config):
        config.data = corpora.pop(names[0])
        if corpora:
            config.other_data = corpora


def _compose_members(ensemble: DictConfig, hydra: DictConfig) -> None:
    """Put each of an ensemble's `sources` under its own name, beneath any settings given there."""
    with open_dict(ensemble):
        listed = ensemble.pop("sources")
        names = list(map(str, listed)) if OmegaConf.is_list(listed) else []
        if len(set(names) - {"none", "ensemble"}) < max(len(names), 2):
            raise InputError("trees.sources must list different sources, as in [spacy,distilled].")
        for name in names:
            member = from_overrides("train", [f"trees={quote(name)}", _search_path(hydra)]).trees
            # Unresolved, so that `${impact}` and `${seed}` are this job's.
            settings = OmegaConf.to_container(member, resolve=False)
            ensemble[name] = OmegaConf.merge(settings, ensemble.get(name, {}))


def _search_path(hydra: DictConfig) -> str:
    """The override that adds the user's own folders of configs."""
    own = (s for s in hydra.runtime.config_sources if s.schema == "file" and s.provider != "main")
    return f"hydra.searchpath=[{','.join(quote(f'file://{s.path}') for s in own)}]"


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
    if isinstance(corpora := settings.get("data"), list | tuple):
        # Each is composed again from the overrides, so its settings must be among them.
        chosen |= {name: value for name, value in settings.items() if name.split(".")[0] == "data"}
        overrides.append(f"data={_as_override(corpora)}")
        overrides += [f"{n}={_as_override(v)}" for n, v in chosen.items() if n.startswith("data.")]
    overrides += [f"hydra.searchpath=[{quote(f'file://{root}')}]" for root in roots[1:]]
    try:
        config = from_overrides(command, overrides)
        for name, value in settings.items():
            if name not in chosen:
                _update(config, name, json.loads(json.dumps(value, default=_as_plain)))
        composed = resolve(config, config.hydra)
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(explain(command, error)) from error
    composed.named.update(name.lstrip("+") for name, _ in flatten(settings) if "." in name)
    # A class that stands in for a YAML file gives its own name to the folder and the row.
    for group, value in settings.items():
        if isinstance(value, Mapping) and "_target_" in value:
            composed.choices[group] = composed.settings[group]["_target_"].rpartition(".")[2]
    return composed


def quote(text: str) -> str:
    """The text as a value in an override, whatever characters it holds."""
    return QuotedString(text, Quote.single).with_quotes()


def _as_override(value: Any) -> str:
    """A Python value as the command line would give it."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_as_override(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_as_override, value))}]"
    return quote(str(value)) if isinstance(value, str | Path) else json.dumps(value)


def explain(command: str, error: Exception) -> str:
    """Hydra's or OmegaConf's error in one line."""
    message = first_line(error)
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = str(error.missing_cfg_file).rpartition("/")
        hint = " Slurm needs the `slurm` extra." if choice.startswith("submitit") else ""
        group = group.replace("schedule", "protocol")
        return f"Unknown choice {group}={choice}. Choose from {', '.join(error.options)}.{hint}"
    if listed := re.search(r"Could not load '(\w+)/(.+)'", message):  # One of a list.
        return f"Unknown choice {listed[1]}={listed[2]}. `absc {command} --help` lists the choices."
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
    """Paths as text, classes and functions by their names, and numpy's numbers as Python's."""
    if isinstance(value, type | FunctionType):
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
