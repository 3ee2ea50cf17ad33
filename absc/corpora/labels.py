"""From labels as written to label names."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from trees.errors import InputError, excerpt

POLARITIES = {"-1": "negative", "0": "neutral", "1": "positive"}
LabelMap = Mapping[object, object]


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


def name_labels(
    written: Iterable[str], mapping: LabelMap | None, source: str, signed: bool = False
) -> dict[str, str | None]:
    """The name of each label as written in `source`, or None where the mapping drops it.

    `signed` says that the format defines -1/0/1, so that 0 and 1 alone are not ambiguous.
    """
    codes = {label: normalise(label) for label in written}
    numbers = {code for code in codes.values() if re.fullmatch(r"-?\d+", code)}
    names: dict[str, str | None] = {}
    if mapping:
        names = {normalise(k): None if v is None else normalise(v) for k, v in mapping.items()}
        if unmapped := sorted(numbers - names.keys()):
            raise InputError(f"{source}: the label mapping does not name {', '.join(unmapped)}.")
    elif numbers <= POLARITIES.keys() and (signed or "-1" in numbers or "0" not in numbers):
        names = dict(POLARITIES)
        if numbers and (strays := sorted(set(codes.values()) - {*POLARITIES, *names.values()})):
            raise InputError(
                f"{source}: the label {excerpt(strays[0])} stands among -1/0/1. Correct it, or "
                "name all the labels with data.labels or --labels."
            )
    elif numbers <= {*POLARITIES, "2"}:
        raise InputError(
            f"{source}: the labels {'/'.join(sorted(numbers))} are ambiguous, as 0 can mean "
            "negative or neutral. Give a mapping, such as "
            "'data.labels={0:negative,1:neutral,2:positive}' or "
            "--labels 0=negative,1=neutral,2=positive."
        )
    return {label: names.get(code, code) for label, code in codes.items()}
