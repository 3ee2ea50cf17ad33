"""doccano, Label Studio and Prodigy: a text with a list of labelled spans."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from absc.data.columns import ALL_NAMES, Columns, name_key

_LIST_NAMES = ("label", "labels", "entities", "spans", "aspects", "annotations")
_COLUMNS = Columns()


def lift_data(record: dict[str, object]) -> dict[str, object]:
    """Label Studio's full export keeps the user's own columns under `data`."""
    data = record.get("data")
    if not isinstance(data, dict) or "annotations" not in record:
        return record
    return {**data, **{name: value for name, value in record.items() if name not in data}}


def find(fields: Mapping[str, object], label: object) -> list[Any]:
    """The row's spans, under its label's column or a usual name. A CSV holds them as JSON."""
    for value in (label, *(fields[name] for name in fields if name_key(name) in _LIST_NAMES)):
        if isinstance(value, str) and value.lstrip().startswith("["):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if value and isinstance(value, list) and isinstance(value[0], list | dict):
            return value
    return []


def withdrawn(fields: Mapping[str, Any]) -> str | None:
    """Why nobody stands by this row, if so. It must not count as a text with no aspect."""
    if (answer := fields.get("answer")) in ("reject", "ignore"):
        return f"answered {answer}"
    annotations = fields.get("annotations")
    if isinstance(annotations, list) and "data" in fields:
        if not annotations:
            return "a task with no annotation"
        if all(isinstance(work, dict) and work.get("was_cancelled") for work in annotations):
            return "a cancelled task"
    return "a task with no annotation" if fields.get("annotation_id", 0) in ("", None) else None


def has_choices(spans: list[Any]) -> bool:
    """Whether Label Studio was set up to mark an aspect first, and to choose its label after."""
    return any("choices" in region for work in spans for region in regions(work).values())


def cells(spans: list[Any], by_choice: bool = False) -> Iterator[object]:
    """Each span as the fields of a table's row. Anything else comes back as it is.

    Args:
        by_choice: a span's label is its choice, and its `labels` only say that it is an aspect.
    """
    for span in spans:
        match span:
            case [start, end, label]:
                yield {"start": start, "end": end, "label": label}
            case {"result": list()}:
                if not span.get("was_cancelled"):
                    yield from cells(list(regions(span).values()), by_choice)
            case dict():
                labels = span.get("choices" if by_choice else "labels")
                for label in labels if labels and isinstance(labels, list) else [None]:
                    yield {"label": label, **named_cells(span)}
            case _:
                yield span


def named_cells(span: Mapping[str, object]) -> dict[str, object]:
    """The fields of a span that is an object. Its `text` is the words that it marks."""
    found = _COLUMNS.find(span, ALL_NAMES)
    named = {field: span[names[0]] for field, names in found.items()}
    return {"aspect": named.get("text"), **named}


def regions(work: object) -> dict[str, dict[str, Any]]:
    """One person's spans by id. Label Studio stores each control's part of a span apart."""
    results = work.get("result") if isinstance(work, dict) else None
    by_id: dict[str, dict[str, Any]] = {}
    for number, result in enumerate(results if isinstance(results, list) else []):
        match result:
            case {"value": {"start": _} as value}:
                by_id.setdefault(str(result.get("id", number)), {}).update(value)
    return by_id
