"""What a cell holds: nothing, a number, a few words or prose."""

from collections.abc import Mapping

import regex

from absc.data.labels import NO_VALUE, whole_number
from absc.data.read_log import AspectError
from trees.errors import excerpt

# Ratings, prices, dates and times: digits with no word beside them but a unit or a month.
_NUMBER = regex.compile(
    r"""(?=.*\d) (?: [\d\s\p{P}\p{S}] | (?<=\d)(?:[etz]|st|nd|rd|th) | stars? | out\ of | [ap]m
    | utc | gmt | (?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)
    (?:\p{L}{0,3}day|r?uary|ch|il|e|y|ust|t?ember|ober)? )++ | true | false | [★☆⭐\ufe0f]+""",
    regex.IGNORECASE | regex.VERBOSE,
)
# Names and titles capitalise their words, and end in no full stop.
_PROSE = regex.compile(
    r"\p{L}.*?\s(?:(?!v[ao]n |der )\p{Ll}{3}|.*\p{L}\W*[.!?]\W*$)"
    r"|\p{Lo}.{0,2}\p{Lo}{4}|^(?:\P{Ll}+?\s){4}",
    regex.DOTALL,
)
# "3 months ago" and "Reviewed in India on 3 May 2020" are dates, in whichever language.
_DATE_PHRASE = regex.compile(
    r"""(?:\p{L}+:?\ )? (?: (?:\p{L}+\ ){0,2} (?:\d+|an?|one) \ \p{L}+\ ago
    | (?:hace|há|vor|il\ y\ a) \ (?:más\ de\ )? (?:\d+|u[nm][ae]?|ein\w*) \ \p{L}+ )
    | [\p{L}\p{S}\ :,.]{0,60} \b \d{0,2} (?:\.|st|nd|rd|th)? [\p{L}\ ]{3,16} \.? (?:\ \d\d?,?)?
    \ (?:19|20)\d\d""",
    regex.IGNORECASE | regex.VERBOSE,
)
_DATA = regex.compile(r"""\s*(?:[\[{]\s*["'\[{]|https?://\S+$)""")
_SENTENCE_END = regex.compile(r"[.!。！]\W*$")
_SAMPLE_CHARACTERS = 200


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))


def is_filled(cell: object) -> bool:
    """Whether the cell holds a value. Spreadsheets and data frames spell "none" in many ways."""
    return cell not in (None, [], {}) and not NO_VALUE.fullmatch(str(cell).strip())


def is_number(cell: object) -> bool:
    """Whether the cell holds a number, rating, flag, date or time."""
    if isinstance(cell, str):
        return len(cell) < _SAMPLE_CHARACTERS and bool(_NUMBER.fullmatch(cell.strip()))
    return not isinstance(cell, list | dict | None)


def is_words(cell: object) -> bool:
    """Whether the cell holds text of any kind, even one word."""
    return isinstance(cell, str) and is_filled(cell) and not is_number(cell)


def is_prose(cell: object) -> bool:
    """Whether the cell reads as running text, and not as a name, a category or a code."""
    text = str(cell)[:_SAMPLE_CHARACTERS]
    is_data = _DATA.match(text) or (len(text) < 80 and _DATE_PHRASE.fullmatch(text.strip()))
    return is_words(cell) and not is_data and bool(_PROSE.search(text))


def is_sentence(cell: object) -> bool:
    """Whether the cell is prose that ends as a statement does. A column's name seldom is."""
    return is_prose(cell) and bool(_SENTENCE_END.search(str(cell)[-5:]))


def as_text(value: object) -> str:
    if isinstance(value, list | dict):
        message = f"{excerpt(str(value))} must be one value. Give each aspect a row of its own."
        raise AspectError("a list in place of one value", message)
    return "" if value is None or value != value else str(value)  # NaN is an empty cell.


def as_integer(cells: Mapping[str, object], name: str) -> int | None:
    if cells.get(name) is None:
        return None
    value = as_text(cells[name]).strip()
    if NO_VALUE.fullmatch(value):
        return None
    if (number := whole_number(value)) is None:
        raise AspectError("bad offsets", f"`{name}` must be a whole number, not {excerpt(value)}.")
    return number
