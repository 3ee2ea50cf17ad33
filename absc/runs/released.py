"""What release 0e1809a settled by fixed names. Its identities and results depend on this file."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

from absc.config.settings import Settings, flatten, put, without

_MACHINE = {
    *("output_dir", "rerun", "logger", "save_trees", "copy_inputs", "impact", "vectors.device"),
    *("trainer.accelerator", "trainer.devices", "trainer.enable_progress_bar"),
}
_IMPACT_MACHINE = {"device": "auto", "memory_mb": None, "shipped": True}
_IMPACT_SETTING = re.compile(r"trees\.(?P<nesting>.+\.)?impact\.(?P<key>\w+)")
_MARKED = {("method", "fast"): "fast", ("metric", "prob"): "prob"}
_MARKED_IF_TRUE = "random_weights"
_FAST_CAVEAT = "impact=fast: the trees come from an estimate of the impact"


def hashed_settings(config: Settings, ignored: Collection[str]) -> Settings:
    """The settings that a job's identity and folder name hash.

    That release hashed the device of an impact inside a nested provider. Its default stands in.
    """
    hashed = without(config, ignored)
    if "trees" in hashed:
        for name, setting, _ in _impact_settings(config):
            if setting["nesting"] and setting["key"] in _IMPACT_MACHINE:
                put(hashed, name, _IMPACT_MACHINE[setting["key"]])
    return hashed


def complete_result(result: dict[str, Any]) -> dict[str, Any]:
    """A result of that release, with the keys that components now supply."""
    config, names = result["config"], result["names"]
    impact = _impact_settings(config) if "trees" in names else []
    ignored = _MACHINE | ({"trees", "vectors"} - names.keys())
    ignored |= {name for name, setting, _ in impact if setting["key"] in _IMPACT_MACHINE}
    values = [(setting["key"], value) for _, setting, value in impact]
    marks = [mark for pair, mark in _MARKED.items() if pair in values]
    marks += [_MARKED_IF_TRUE] * ((_MARKED_IF_TRUE, True) in values)

    row = {"model": names["model"]} if "model" in names else {}
    if "trees" in names:
        row["trees"] = "+".join([names["trees"], *marks])
    elif config["model"]["name"] == "bert":
        row["model"] = PurePosixPath(config["model"]["encoder"]).name or "bert"
    elif config["model"]["name"] == "pwcn":
        row["model"] = "no_weights"
    caveats = list(dict.fromkeys([*result["caveats"], *[_FAST_CAVEAT] * ("fast" in marks)]))
    return {**result, "ignored": sorted(ignored), "row": row, "caveats": caveats}


def _impact_settings(config: Settings) -> list[tuple[str, re.Match[str], Any]]:
    found = ((name, _IMPACT_SETTING.fullmatch(name), value) for name, value in flatten(config))
    return [(name, setting, value) for name, setting, value in found if setting]
