"""All that is known of earlier releases' runs. Their files are brought up to date on reading.

Version 1 was written by 0e1809a and, with more keys, by bf773a9.
"""

import re
from collections.abc import Callable, Collection
from pathlib import PurePosixPath
from typing import Any

from absc.config.settings import Settings, flatten, put, without
from absc.metrics import Predictions, classification_scores

FORMAT = 2  # Of result.json, job.json and model.json.

# Settings that are newer than some finished jobs, with the value that those jobs had in effect.
_ADDED = {
    r"train_share": 1.0,
    r"any_language|fit\.per_aspect|vectors\.fine_tune": False,
    r"fold|(other_)?data\.(.+\.)?folds": None,
    r"by_sentence|data_weights|data_schemes": None,
    r"student\.hidden": 0,
    r"data\.(columns|offsets)": None,
    r"(vectors|encoder|(.+\.)?impact)\.revision": None,
    r"(.+\.)?impact\.precision": "float32",
}
_ADDED_BY_MODEL: dict[str, Settings] = {
    "pwcn": {r"model\.weighting": "linear", r"model\.decay": 0.7},
    "bert": {r"model\.revision": None},
    "span": {
        r"model\.revision": None,
        r"model\.categories": True,
        r"model\.rewrites": 0.0,
        r"model\.(confidence|keep_heads)": False,
    },
}
# Classes that have moved, with the names that stored settings and their hashes have.
_MOVED = {
    "trees.GivenTrees": "absc.models.sources.GivenTrees",
    "absc.runs.opinion_trees.OpinionTrees": "absc.inference.opinion_trees.OpinionTrees",
}
_MACHINE = {
    *("output_dir", "rerun", "logger", "save_trees", "copy_inputs", "impact", "vectors.device"),
    *("trainer.accelerator", "trainer.devices", "trainer.enable_progress_bar"),
}
_IMPACT_MACHINE = {"device": "auto", "memory_mb": None, "shipped": True}
_IMPACT_TAGS = {
    ("method", "fast"): "fast",
    ("metric", "prob"): "prob",
    ("random_weights", True): "random_weights",
}


def settings_at_original_value(settings: Settings) -> set[str]:
    """The newer settings that a job's identity leaves out, so that finished jobs keep theirs."""
    added = _ADDED | _ADDED_BY_MODEL.get(settings.get("model", {}).get("name"), {})
    return {
        name
        for name, value in flatten(settings)
        if any(re.fullmatch(key, name) and value == original for key, original in added.items())
    }


def hashed_settings(settings: Settings, ignored: Collection[str]) -> Settings:
    """The settings that a job's identity and folder name hash, spelt as version 1 hashed them."""
    hashed = without(settings, ignored)
    for name, value in flatten(settings) if "trees" in hashed else ():
        nested = re.fullmatch(r"trees\..+\.impact\.(\w+)", name)
        if nested and nested[1] in _IMPACT_MACHINE:
            put(hashed, name, _IMPACT_MACHINE[nested[1]])
        elif name.endswith("_target_") and value in _MOVED:
            put(hashed, name, _MOVED[value])
    return hashed


def result(content: dict[str, Any]) -> dict[str, Any]:
    """The content of a result.json, in today's format."""
    _rename_classes(content["config"])
    if content["format"] == 1:
        if "ignored" not in content:
            _add_report_keys(content)
        _rename_second_corpus(content)
        _recompute_macro_f1(content)
    return content | {"format": FORMAT}


def model(content: dict[str, Any], settings: Callable[[], Settings]) -> dict[str, Any]:
    """The content of a model.json, in today's format. `settings` gives those of the run's job."""
    if content["format"] != 1:
        return content
    recipe = content["recipe"]
    recipe["tokenizer"] = recipe.pop("window", None)
    _rename_classes(recipe)
    if _impact_settings(recipe) and not recipe.get("by_sentence"):
        # Every text was parsed whole. One that needs truncation took minutes for each aspect.
        recipe |= {"by_sentence": None, "whole_up_to": recipe["max_words"]}
    sources = [value for name, value in flatten(settings()) if name.endswith(".source")]
    is_english = sources and "local" not in sources  # Every named corpus was English then.
    return content | {"format": FORMAT, "languages": ["en"] if is_english else None}


def _rename_second_corpus(content: dict[str, Any]) -> None:
    """Version 1 called it `also_train`."""
    if second := content["config"].pop("also_train", None):
        content["config"]["other_data"] = {"second": second}
        content["data_hashes"]["second/train"] = content["data_hashes"].pop("also_train")


def _rename_classes(settings: Settings) -> None:
    for name, value in list(flatten(settings)):
        for moved, old in _MOVED.items():
            if value == old:
                put(settings, name, moved)


def _add_report_keys(content: dict[str, Any]) -> None:
    """0e1809a stored neither a result's row, nor which of its settings count."""
    settings, names = content["config"], content["names"]
    impact = _impact_settings(settings) if "trees" in names else []
    ignored = _MACHINE | ({"trees", "vectors"} - names.keys())
    content["ignored"] = sorted(
        ignored | {name for name, key, _ in impact if key in _IMPACT_MACHINE}
    )
    values = [(key, value) for _, key, value in impact]
    tags = [tag for pair, tag in _IMPACT_TAGS.items() if pair in values]
    row = content["row"] = {"model": names["model"]} if "model" in names else {}
    if "trees" in names:
        row["trees"] = "+".join([names["trees"], *tags])
    elif settings["model"]["name"] == "bert":
        row["model"] = PurePosixPath(settings["model"]["encoder"]).name or "bert"
    elif settings["model"]["name"] == "pwcn":
        row["model"] = "no_weights"
    estimate = "impact=fast: the trees come from an estimate of the impact"
    if "fast" in tags and estimate not in content["caveats"]:
        content["caveats"].append(estimate)


def _recompute_macro_f1(content: dict[str, Any]) -> None:
    """Version 1 counted a class that never occurs as 0. It kept no validation predictions."""
    predictions = Predictions.model_validate(content.get("predictions", {}))
    if "macro_f1" in (content["details"].get("validation") or {}):
        content["validation_caveat"] = (
            "is from an earlier absc, which counted a class that never occurs as 0, where "
            "macro-F1 now leaves it out"
        )
    if "slices" in content["details"]:
        content["details"]["slices"] = predictions.slice_scores()
    labels, gold, predicted = predictions.labels, predictions.gold, predictions.predicted
    if absent := set(labels) - {labels[number] for number in {*gold, *predicted}}:
        content["scores"]["macro_f1"] = classification_scores(predicted, gold)["macro_f1"]
        untrue = {f"no example is {label!r}, which counts as 0 in macro-F1" for label in absent}
        content["caveats"] = [caveat for caveat in content["caveats"] if caveat not in untrue]


def _impact_settings(settings: Settings) -> list[tuple[str, str, Any]]:
    """The dotted name, the key and the value of each setting of the tree source's impact."""
    matches = ((re.fullmatch(r"trees\.(?:.+\.)?impact\.(\w+)", n), v) for n, v in flatten(settings))
    return [(match[0], match[1], value) for match, value in matches if match]
