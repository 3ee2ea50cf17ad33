"""From labels as written to label names."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from trees.errors import InputError, excerpt
from trees.text.cleaning import clean

POLARITIES = {"-1": "negative", "0": "neutral", "1": "positive"}
CONFLICT, REQUEST = "conflict", "request"
_ABBREVIATIONS = {"POS": "positive", "NEG": "negative", "NEU": "neutral"}
LabelMap = Mapping[Any, object]
_PADDING = ("-100", "-999")
# How spreadsheets and data frames write an empty or broken cell.
NO_VALUE = re.compile(r"|n/?a|nan|null|<na>|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)


@lru_cache(maxsize=4096)
def whole_number(text: str) -> int | None:
    """The value of `4`, `+4`, `4.0`, `4,00` or `4E+00`, as spreadsheets variously write it."""
    text = re.sub("^[−–]", "-", unicodedata.normalize("NFKC", text).strip())
    if not re.fullmatch(r"[-+]?\d{1,9}([.,]0{1,2}|(\.\d+)?[eE]\+0?\d)?", text):
        return None
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else None


def normalise(label: object) -> str:
    """One spelling for `Positive` and `positive`, and for `1`, `+1` and `1.0`."""
    number = whole_number(str(label))
    return str(label).strip().casefold() if number is None else str(number)


@lru_cache(maxsize=1024)
def as_written(cell: str) -> str | None:
    """The label in a cell or line, or None if that only says that there is none."""
    label = clean(cell)
    return None if NO_VALUE.fullmatch(label) or normalise(label) in _PADDING else label


def spelled_out(cell: str) -> str | None:
    """The same as `as_written`, for the corpora of tuples, which write POS, NEG and NEU."""
    return _ABBREVIATIONS.get(_plain(cell.strip()).upper()) or as_written(cell)


@lru_cache(maxsize=1024)
def is_conflict(label: str) -> bool:
    return _plain(normalise(label)) == CONFLICT


def name_labels(
    written: Iterable[str], mapping: LabelMap | None, source: str
) -> dict[str, str | None]:
    """The name of each label as written in `source`, or None where the mapping drops it."""
    codes = {label: normalise(label) for label in written}
    known = {*codes.values(), *POLARITIES, *POLARITIES.values(), CONFLICT}
    codes |= {label: bare for label, code in codes.items() if (bare := _plain(code)) in known}
    numbers = {code for code in codes.values() if re.fullmatch(r"-?\d+", code)}
    strays = set(codes.values()) - {*POLARITIES, *POLARITIES.values()}
    names: dict[str, str | None] = {}
    if mapping:
        names = {normalise(k): None if v is None else normalise(v) for k, v in mapping.items()}
        if unmapped := sorted(numbers - names.keys()):
            raise InputError(f"{source}: the label mapping does not name {', '.join(unmapped)}.")
    elif numbers and numbers <= POLARITIES.keys() and strays:
        raise InputError(
            f"{source}: the label {excerpt(min(strays))} stands among -1/0/1. Correct it, or "
            "name all the labels with data.labels or --labels."
        )
    elif numbers <= POLARITIES.keys() and ("-1" in numbers or "0" not in numbers):
        names = dict(POLARITIES)
    elif numbers <= {*POLARITIES, "2"}:
        raise InputError(
            f"{source}: the labels {'/'.join(sorted(numbers))} are ambiguous, as 0 can mean "
            "negative or neutral. Give a mapping, such as "
            "'data.labels={0:negative,1:neutral,2:positive}' or "
            "--labels 0=negative,1=neutral,2=positive."
        )
    return {label: names.get(code, code) for label, code in codes.items()}


def _plain(code: str) -> str:
    """Without the slips of typing: a final full stop, or full-width letters."""
    return unicodedata.normalize("NFKC", code).rstrip(" .,;。") or code
