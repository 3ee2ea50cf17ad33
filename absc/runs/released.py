"""All that is known of earlier releases' files. Their identities and results depend on it."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

from absc.config.settings import Settings, flatten, put, without
from absc.metrics import classification_scores
from absc.runs.slices import slice_scores

_MACHINE = {
    *("output_dir", "rerun", "logger", "save_trees", "copy_inputs", "impact", "vectors.device"),
    *("trainer.accelerator", "trainer.devices", "trainer.enable_progress_bar"),
}
_IMPACT_MACHINE = {"device": "auto", "memory_mb": None, "shipped": True}
_IMPACT_SETTING = re.compile(r"trees\.(?P<nesting>.+\.)?impact\.(?P<key>\w+)")
_MARKED = {("method", "fast"): "fast", ("metric", "prob"): "prob"}
_MARKED_IF_TRUE = "random_weights"
WHOLE_UP_TO = 40  # Words. Their runs still parse a text whole where that is cheap.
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


def with_current_macro_f1(result: dict[str, Any]) -> dict[str, Any]:
    """The result, with macro-F1 recomputed where it counted a class that never occurs as 0.

    Releases up to bf773a9 did so. Their validation scores have no predictions, and so they stay.
    """
    predictions = result.get("predictions", {})
    if "macro_f1_classes" in result or "gold" not in predictions:
        return result
    if "slices" in result["details"]:
        result["details"]["slices"] = slice_scores(predictions)
    labels, gold, predicted = (predictions[key] for key in ("labels", "gold", "predicted"))
    if absent := set(labels) - {labels[number] for number in {*gold, *predicted}}:
        result["scores"]["macro_f1"] = classification_scores(predicted, gold)["macro_f1"]
        untrue = {f"no example is {label!r}, which counts as 0 in macro-F1" for label in absent}
        result["caveats"] = [caveat for caveat in result["caveats"] if caveat not in untrue]
    return result


def has_earlier_validation_f1(result: dict[str, Any]) -> bool:
    """Whether its validation macro-F1 averages over every class, whether or not it occurs."""
    validation = result["details"].get("validation") or {}
    return "macro_f1_classes" not in result and "macro_f1" in validation


def parses_long_text_whole(content: dict[str, Any]) -> bool:
    """Whether this model.json, of bf773a9 or before, would take minutes for a long review.

    Those releases parsed every text whole by default, and impact's cost is cubic in its length.
    """
    recipe = content["recipe"]
    is_default = "sentence_hashes" not in content and not recipe.get("by_sentence")
    return is_default and bool(_impact_settings(recipe))


def assumed_languages(config: Settings) -> list[str] | None:
    """The languages of a run that recorded none. The named corpora were all English then."""
    corpora = [config[group] for group in ("data", "also_train") if config.get(group)]
    is_named = corpora and all(data.get("source", "local") != "local" for data in corpora)
    return ["en"] if is_named else None


def _impact_settings(config: Settings) -> list[tuple[str, re.Match[str], Any]]:
    found = ((name, _IMPACT_SETTING.fullmatch(name), value) for name, value in flatten(config))
    return [(name, setting, value) for name, setting, value in found if setting]
