"""doccano and Label Studio: a text with a list of labelled spans."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from absc.corpora.columns import Columns, name_key
from absc.corpora.placing import AspectError
from trees.errors import excerpt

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


def cells(spans: list[Any]) -> Iterator[dict[str, object]]:
    """Each span as the fields of a table's row."""
    for span in spans:
        match span:
            case [start, end, label]:
                yield {"start": start, "end": end, "label": label}
            case {"result": list(results)}:  # One person's work on the text, in Label Studio.
                values = [r.get("value") for r in results if isinstance(r, dict)]
                regions = [v for v in values if isinstance(v, dict) and "start" in v]
                yield from cells([] if span.get("was_cancelled") else regions)
            case dict():
                found = {field: span[names[0]] for field, names in _COLUMNS.find(span).items()}
                labels = span.get("labels")
                for label in labels if labels and isinstance(labels, list) else [None]:
                    yield {"aspect": found.get("text"), "label": label, **found}
            case _:
                message = f"{excerpt(str(span))} is not a span of the form [start, end, label]."
                raise AspectError("bad offsets", message)
