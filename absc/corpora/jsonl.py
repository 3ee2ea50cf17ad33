"""JSON Lines: one object an example."""

import json
import re
from collections.abc import Iterator

from absc.corpora.example import Example, Tally
from absc.corpora.records import choose_columns, missing_columns, to_example
from trees.errors import excerpt
from trees.io.textfile import MAX_NESTING, TextFile

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]')
_SURROGATE = re.compile("[\ud800-\udfff]")


def read(tally: Tally) -> Iterator[Example]:
    for number, line in tally.file.lines():
        if not line.strip():
            continue
        pairs = _pairs(tally.file, number, line)
        columns = choose_columns(tally, number, [name for name, _ in pairs])
        if missing := missing_columns(columns):
            tally.reject(number, "a missing field", f"no field holds {missing}.")
            continue
        fields = {}
        for field, index in columns.items():
            name, value = pairs[index]
            if isinstance(value, list | tuple):
                cause = f"{excerpt(name)} must be one value. Give each aspect a line of its own."
                raise tally.file.error(number, cause)
            # Half an emoji, as cut-off tweets hold, could not be written out again.
            fields[field] = "" if value is None else _SURROGATE.sub("\ufffd", str(value))
        if example := to_example(tally, number, fields):
            yield example


def _pairs(file: TextFile, number: int, line: str) -> tuple[tuple[str, object], ...]:
    depth = 0
    for token in _STRING_OR_BRACKET.findall(line):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if depth > MAX_NESTING:
            raise file.error(number, f"the nesting is over the limit of {MAX_NESTING}.")
    advice = "JSON Lines has one whole object on each line."
    try:
        # Data frames write NaN for an empty cell.
        pairs = json.loads(line, object_pairs_hook=tuple, parse_constant=lambda _: None)
    except ValueError as error:
        cause = getattr(error, "msg", "a number is too long")
        raise file.error(number, f"this is not valid JSON ({cause}). {advice}") from error
    if not isinstance(pairs, tuple):
        raise file.error(number, f"this is not a JSON object. {advice}")
    return pairs
