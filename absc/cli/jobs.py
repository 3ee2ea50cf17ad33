"""From a composed Hydra config to a checked job in plain dictionaries."""

import json
from collections.abc import Mapping

from omegaconf import Container, DictConfig, OmegaConf

from absc.config import paths
from absc.config.settings import Settings, flatten
from absc.runs.job import Job
from absc.runs.tracking import check_logger
from trees.errors import InputError, require_choice, require_integer

_GROUPS = {
    "train": {"data", "trees", "impact", "protocol", "logger", "vectors", "model"},
    "probe": {"data", "trees", "impact", "protocol", "logger"},
    "induce": {"data", "trees", "impact"},
}


def to_job(command: str, composed: DictConfig, hydra: DictConfig, is_sweep: bool) -> Job:
    if missing := sorted(OmegaConf.missing_keys(composed)):
        raise InputError(f"This setting needs a value: {missing[0]}=...")
    config = _resolve(composed)
    choices = {str(group): str(choice) for group, choice in hydra.runtime.choices.items()}
    _check(command, config, choices)
    named_folder = config["output_dir"] != "outputs" or "output_dir=outputs" in hydra.overrides.task
    reseeded = dict(flatten(_resolve(OmegaConf.merge(composed, {"seed": config["seed"] + 1}))))
    seeded = [name for name, value in flatten(config) if reseeded[name] != value]
    return Job(command, config, choices, seeded, has_subfolder=is_sweep or not named_folder)


def _resolve(composed: Container) -> Settings:
    """Through JSON, so that the settings are just what a result file will hold."""
    return json.loads(json.dumps(OmegaConf.to_container(composed, resolve=True)))


def _check(command: str, config: Settings, choices: Mapping[str, str]) -> None:
    files = (OmegaConf.load(paths.CONFIGS / f"{name}.yaml") for name in ("common", command))
    defaults = {key: value for file in files for key, value in dict(file).items()}
    for key, value in config.items():
        if key not in defaults and key not in _GROUPS[command]:
            raise InputError(f"Unknown setting {key}.")
        if isinstance(defaults.get(key), bool) and not isinstance(value, bool):
            raise InputError(f"{key} must be true or false; got {value!r}.")
    require_integer("seed", config["seed"], least=0, most=2**63 - 1)
    if not config["output_dir"]:
        raise InputError("output_dir must name a folder.")
    if command == "induce":
        return
    require_choice("protocol", config["protocol"], ("heldout", "paper"))
    check_logger(config["logger"])
    if ("format" in config["data"]) != (command == "probe"):
        kind, other = ("a treebank", "probe") if command == "train" else ("sentiment data", "train")
        raise InputError(f"data={choices['data']} is {kind}; use it with `absc {other}`.")
