"""Named fields to an example: what CSV, TSV and JSON Lines share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from absc.corpora.example import Example, Tally
from absc.corpora.labels import whole_number
from absc.corpora.three_line import MARKER
from absc.corpora.words import AspectError, clean, example_at, locate
from trees.errors import excerpt

# Where a record has several names of one field, the earliest here wins.
COLUMNS = {
    "text": ("text", "sentence", "review"),
    "aspect": ("aspect", "term", "span", "aspectterm", "target"),
    "label": ("label", "polarity", "sentiment"),
    "start": ("start", "from", "begin", "offset", "startchar", "charstart", "startoffset"),
    "end": ("end", "to", "endchar", "charend", "endoffset"),
    "ordinal": ("ordinal",),
}
# How spreadsheets and data frames write an empty or broken cell.
_NO_VALUE = re.compile(r"|n/?a|nan|null|<na>|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)


def name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def find_columns(names: Sequence[str]) -> dict[str, list[int]]:
    """The positions in `names` that could hold each field, best first."""
    keys = [name_key(name) for name in names]
    found = {
        field: [index for alias in aliases for index, key in enumerate(keys) if key == alias]
        for field, aliases in COLUMNS.items()
    }
    return {field: indices for field, indices in found.items() if indices}


def choose_columns(tally: Tally, line: int, names: Sequence[str]) -> dict[str, int]:
    """The one position of each field, with a note of each rival that is passed over."""
    found = find_columns(names)
    for field, (first, *others) in found.items():
        for other in others:
            chosen, ignored = (excerpt(names[index].strip()) for index in (first, other))
            if name_key(chosen) == name_key(ignored):
                raise tally.file.error(line, f"two columns are named {chosen}.")
            tally.note(line, f"column ignored: {ignored}, as {chosen} holds the {field}")
    return {field: indices[0] for field, indices in found.items()}


def missing_columns(columns: Mapping[str, object]) -> str | None:
    """Describe the needed field that is absent. Both offsets can stand in for the aspect."""
    needed = ["text"] if {"start", "end"} <= columns.keys() else ["text", "aspect"]
    absent = [field for field in needed if field not in columns]
    return f"the {absent[0]} ({', '.join(COLUMNS[absent[0]])})" if absent else None


def to_example(tally: Tally, line: int, fields: Mapping[str, str]) -> Example | None:
    text, aspect = fields["text"], fields.get("aspect", "")
    try:
        start, end, ordinal = (_integer(fields, name) for name in ("start", "end", "ordinal"))
        example = locate(text, aspect, start, end, ordinal)
        if MARKER in example.words and example.aspect_words != (MARKER,):
            tally.note(line, f"kept with {MARKER} as ordinary text, as the aspect is there too")
    except AspectError as error:
        if error.kind != "aspect not found" or MARKER not in text:
            tally.reject(line, error.kind, str(error))
            return None
        start = text.index(MARKER)
        example = example_at(text.replace(MARKER, aspect), (start, start + len(aspect)))
    label = clean(fields.get("label", ""))
    return replace(example, label=None if _NO_VALUE.fullmatch(label) else label, line=line)


def _integer(fields: Mapping[str, str], name: str) -> int | None:
    value = clean(fields.get(name, ""))
    if (number := whole_number(value)) is not None:
        return number
    if not _NO_VALUE.fullmatch(value):
        raise AspectError("bad offsets", f"`{name}` must be a whole number, not {excerpt(value)}.")
    return None
