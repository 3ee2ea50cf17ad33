"""The opinions that `absc predict` found, read back once someone has corrected them."""

import re
from collections.abc import Iterator, Mapping

from absc.data.cells import is_blank
from absc.data.formats.grid import Row, Rows
from absc.data.read_log import ReadLog

_COLUMNS = {"line", "text", "aspect", "label", "start", "end", "skipped"}
_FORMULA_GUARD = re.compile(r"^'(?=\s*[-=+@＝＋－＠])")


def fits(fields: Mapping[str, object]) -> bool:
    """Whether a row has the columns that `absc predict` writes when it finds the aspects."""
    return fields.keys() >= _COLUMNS


def restored(rows: Rows, read_log: ReadLog) -> Iterator[Row]:
    """The rows with the text that their offsets count.

    A long text is written only in the first of its rows, and in a CSV an apostrophe keeps a
    spreadsheet from running text as a formula.
    """
    latest: dict[str, object] = {}
    for row in rows(read_log):
        fields = dict(row.fields)
        for name in ("text", "aspect", "opinion"):
            if isinstance(cell := fields.get(name), str):
                fields[name] = _FORMULA_GUARD.sub("", cell)
        if not is_blank(line := fields.get("line")):
            if not is_blank(fields.get("text")):
                latest = {str(line): fields["text"]}
            elif str(line) in latest:
                fields["text"] = latest[str(line)]
        yield row._replace(fields=fields)
