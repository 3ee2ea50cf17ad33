"""The opinions that `absc predict` found, read back once someone has corrected them."""

from collections.abc import Iterator, Mapping

from absc.data.cells import is_blank
from absc.data.formats.grid import Row, Rows
from absc.data.read_log import ReadLog
from absc.output.escaping import from_spreadsheet

_COLUMNS = {"line", "text", "aspect", "label", "start", "end", "skipped"}


def fits(fields: Mapping[str, object]) -> bool:
    """Whether a row has the columns that `absc predict` writes when it finds the aspects."""
    return fields.keys() >= _COLUMNS


def restored(rows: Rows, read_log: ReadLog) -> Iterator[Row]:
    """The rows with the text that their offsets count.

    A long text is written only in the first of its rows, which sorting may have moved. A CSV
    escapes what a spreadsheet could run as a formula.
    """
    texts: dict[str, object] = {}  # By line: the latest text, or all once the table proves sorted.
    is_sorted = False
    for row in rows(read_log):
        fields, line = dict(row.fields), str(row.fields.get("line"))
        if not is_blank(fields.get("text")):
            if not is_sorted:
                texts.clear()
            texts[line] = fields["text"]
        elif not is_blank(fields.get("line")) and not is_blank(fields.get("label")):
            if line not in texts and not is_sorted:
                texts, is_sorted = _texts_by_line(rows, read_log), True
            fields["text"] = texts.get(line)
        escaped = fields.keys() & {"text", "aspect", "opinion"}
        yield row._replace(fields=fields | {n: from_spreadsheet(fields[n]) for n in escaped})


def _texts_by_line(rows: Rows, read_log: ReadLog) -> dict[str, object]:
    records = (row.fields for row in rows(ReadLog(read_log.path, skip_invalid=True)))
    return {str(r.get("line")): r["text"] for r in records if not is_blank(r.get("text"))}
