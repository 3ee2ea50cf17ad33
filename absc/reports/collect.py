"""Finding results, and sorting them into comparisons of like with like."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from absc.config.settings import flatten, without
from absc.runs.folder import RESULT, STATUS, read_status
from absc.runs.result import Result, experiment_of, read_result
from trees.errors import InputError
from trees.io.storage import digest

_LOCATIONS = ("path", "train", "dev", "test", "source")


@dataclass
class System:
    """One configuration, with a result for each seed."""

    runs: dict[int, Result] = field(default_factory=dict)
    label: str = ""

    @property
    def sample(self) -> Result:
        return next(iter(self.runs.values()))


@dataclass
class Comparison:
    """Systems that share their data, protocol and vectors."""

    systems: list[System]
    title: str = ""


def find_runs(root: Path) -> list[Path]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    found = []
    for folder, children, files in os.walk(root):
        children[:] = sorted(name for name in children if name[0] != "." and name != "wandb")
        if RESULT in files or STATUS in files:
            found.append(Path(folder))
    if not found:
        raise InputError(f"{root} holds no run: there is no {RESULT} in it or below it.")
    return found


def collect(folders: Iterable[Path]) -> tuple[list[Comparison], list[str]]:
    """The comparisons, and a line for each run that failed, is missing or was left out."""
    groups: dict[str, dict[str, System]] = {}
    problems = []
    for folder in folders:
        try:
            result = read_result(folder / RESULT)
            if error := read_status(folder).get("error"):
                problems.append(f"{folder}: shows an earlier result, as its rerun failed: {error}")
            systems = groups.setdefault(digest(_conditions(result)), {})
            system = systems.setdefault(digest(_settings(result)), System())
            if system.runs.setdefault(result["config"]["seed"], result) is not result:
                problems.append(f"{folder}: left out, as a repeat of another run")
        except FileNotFoundError:
            problems.append(_unfinished(folder))
        except InputError as error:
            problems.append(str(error))
        except (KeyError, TypeError, AttributeError):
            problems.append(f"{folder / RESULT} is damaged, or was not written by absc.")

    comparisons = [Comparison([*systems.values()]) for systems in groups.values() if systems]
    samples = [comparison.systems[0].sample for comparison in comparisons]
    titles = _distinguish([_title(r) for r in samples], [_conditions(r) for r in samples])
    for comparison, title in zip(comparisons, titles, strict=True):
        comparison.title = title
        samples = [system.sample for system in comparison.systems]
        labels = _distinguish([_label(r) for r in samples], [_settings(r) for r in samples])
        seeds = {seed for system in comparison.systems for seed in system.runs}
        for system, label in zip(comparison.systems, labels, strict=True):
            system.label = label
            if absent := ", ".join(map(str, sorted(seeds - system.runs.keys()))):
                problems.append(f"{title}: {label} has no result for seed {absent}")
    return comparisons, problems


def _unfinished(folder: Path) -> str:
    status = read_status(folder)
    state = "unfinished" if "identity" in status else "missing"
    return f"{folder}: " + (f"failed: {status['error']}" if "error" in status else state)


def _conditions(result: Result) -> dict[str, Any]:
    """What must be equal for scores to stand in one table."""
    config = experiment_of(result)
    keys = ("data", "protocol", "vectors", "punctuation")
    # Files are known by their hashes, wherever they lay.
    shared = dict(flatten({key: config[key] for key in keys if key in config}))
    shared = {k: v for k, v in shared.items() if k.split(".")[-1] not in _LOCATIONS}
    hashes = {"data": digest(result["data_hashes"]), "vectors": result["inputs"].get("vectors")}
    return {"task": result["task"], **shared, **{f"#{k}": v for k, v in hashes.items()}}


def _settings(result: Result) -> dict[str, Any]:
    config = without(experiment_of(result), result["seeded"])
    own = dict(flatten({k: v for k, v in config.items() if k not in ("data", "vectors")}))
    inputs = {f"#{name}": value for name, value in result["inputs"].items()}
    return {**own, **inputs, "name": _label(result)}


def _title(result: Result) -> str:
    names, config = result["names"], result["config"]
    parts = [f"data={names['data']}", f"protocol={config['protocol']}"]
    parts += [f"vectors={names['vectors']}"] if "vectors" in names else []
    parts += [f"data.every={every}"] if (every := config["data"].get("every", 1)) != 1 else []
    return " ".join(parts)


def _label(result: Result) -> str:
    return result["row"].get("trees") or result["row"]["model"]


def _distinguish(names: list[str], settings: list[dict[str, Any]]) -> list[str]:
    """Add to each repeated name the settings, or else the hashes, that set it apart."""
    labels = []
    for name, own in zip(names, settings, strict=True):
        rivals = [other for twin, other in zip(names, settings, strict=True) if twin == name]
        differing = [key for key in own if any(other.get(key) != own[key] for other in rivals)]
        plain = [key for key in differing if not key.startswith("#")]
        is_enough = sum(all(o.get(key) == own[key] for key in plain) for o in rivals) == 1
        parts = [f"{key.removeprefix('trees.')}={own[key]}" for key in plain]
        if not is_enough:
            parts += [f"{key[1:]}#{str(own[key])[:20]}" for key in differing if key not in plain]
        labels.append(" ".join([name, *parts]))
    return labels
