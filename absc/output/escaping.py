"""Users' text stays text, in every kind of output."""

import json
import re
from decimal import Decimal

# Control characters, line separators, direction overrides, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# A cell keeps its tabs, line breaks and direction marks.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_ESCAPED_CONTROL = re.compile(r"\\u(00[0189][0-9a-f]|007f)")
_NUMBER = re.compile(r"[-+]\d+([.,]\d+)?")
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # These could attach to a \\.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"\textpm{}",
    "†": r"\dag{}",
    "Δ": r"\ensuremath{\Delta}",
}


def terminal(text: str) -> str:
    """The text with every character escaped that a terminal could act on."""
    return _UNPRINTABLE.sub(_escape, text)


def json_line(value: object) -> str:
    """One line of JSON, with only the characters escaped that `terminal` escapes."""
    return terminal(_json(value))


def _json(value: object) -> str:
    """As `json.dumps`, which has no way to write a Decimal as a number."""
    if isinstance(value, Decimal):
        return as_text(value) if value.is_finite() else "null"
    if isinstance(value, dict):
        pairs = (f"{_json(str(name))}: {_json(item)}" for name, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple) and not all(isinstance(item, str) for item in value):
        return "[" + ", ".join(map(_json, value)) + "]"
    return _ENCODER.encode(value)


def as_text(cell: object) -> str:
    """The cell for a table that has no type for it. Lists and objects become JSON."""
    if isinstance(cell, Decimal) and -30 < cell.adjusted() < 0:
        return f"{cell:f}"  # `str` would write 0.0000001 as 1E-7.
    return json_line(cell) if isinstance(cell, list | tuple | dict) else str(cell)


def spreadsheet(cell: object) -> object:
    """A CSV cell. A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if cell is None or isinstance(cell, int | float):
        return cell
    text = as_text(cell)
    if isinstance(cell, Decimal):
        return text
    is_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠")) and not _NUMBER.fullmatch(text)
    return ("'" if is_formula else "") + _CONTROL.sub(_escape, text)


def from_spreadsheet(cell: object) -> object:
    """The text that `spreadsheet` made this CSV cell of."""
    if not isinstance(cell, str) or not (cell.startswith("'") or "\\u00" in cell):
        return cell
    text = _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), cell)
    return next((each for each in (text[1:], text) if spreadsheet(each) == cell), cell)


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", terminal(text))


def latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in terminal(text))
