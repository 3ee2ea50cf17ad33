"""Users' text stays text, in every kind of output."""

import json
import re

# Control characters, line separators, direction overrides, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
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
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def json_line(value: object) -> str:
    """Readable where that is safe. The escapes of `terminal` are JSON's own."""
    return terminal(json.dumps(value, ensure_ascii=False))


def spreadsheet(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(tuple("=+-@＝＋－＠")) + terminal(cell)


def markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", terminal(text))


def latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in terminal(text))
