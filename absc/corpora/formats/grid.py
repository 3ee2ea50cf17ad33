"""Cells under a header, as a CSV file and a workbook both hold them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from absc.corpora.columns import Columns, distinct, name_key
from absc.corpora.formats.records import Row
from absc.corpora.tally import Tally
from trees.errors import InputError

HEADER_WITHIN_LINES = 30
Cells = tuple[int, Sequence[object]]  # A row, and the line that it starts on.


class Header(NamedTuple):
    line: int
    names: list[str]
    fields: dict[str, list[str]]

    @property
    def rank(self) -> tuple[int, bool, bool]:
        """A title such as `Feedback` loses to a header of several columns below it."""
        return len(self.fields), "text" in self.fields, sum(map(bool, self.names)) > 1


def best_header(candidates: Iterable[Cells], columns: Columns) -> Header | None:
    """The first row that names the most fields. The text alone will do, for raw reviews."""
    named = ((line, ["" if c is None else str(c) for c in cells]) for line, cells in candidates)
    headers = (Header(line, names, columns.find(names)) for line, names in named)
    best = max(headers, key=lambda header: header.rank, default=None)
    return best if best and (len(best.fields) >= 2 or "text" in best.fields) else None


def no_header(tally: Tally, candidates: Iterable[Cells], columns: Columns) -> InputError:
    """Lists the fullest row, which is likelier than a title above it to be the header."""
    filled = ((line, [str(c) for c in cells if not _is_blank(c)]) for line, cells in candidates)
    line, names = max(filled, key=lambda row: (len(row[1]), -row[0]), default=(1, []))
    return tally.error(line, columns.complaint("text", names))


def rows(tally: Tally, header: Header, grid: Iterable[Cells], advice: str | None) -> Iterator[Row]:
    """Cells past the header are an error with `advice`, or without it columns of their own."""
    names, width = _named(header.names), len(header.names)
    keys = list(map(name_key, header.names))
    blanks = 0
    for line, cells in grid:
        is_empty_cell = width == 1 and list(cells) == [""] and line > header.line
        if all(map(_is_blank, cells)) and not is_empty_cell:
            blanks += line > header.line
            continue
        if line < header.line:
            if _is_example(header, cells):
                raise tally.error(line, f"an example stands above the header (line {header.line}).")
            tally.drop(line, "a line above the header")
        if line <= header.line:
            continue
        if width == 1:  # The whole row was one empty cell.
            yield from (Row(blank, {names[0]: ""}) for blank in range(line - blanks, line))
        blanks = 0
        fields: dict[str, object] = dict(zip_longest(names, cells[:width]))
        skipped = None
        if not all(map(_is_blank, cells[width:])):
            fields = dict(zip(_named(header.names + [""] * len(cells)), cells, strict=False))
            if advice:
                cause = f"the row has {len(cells)} cells and the header {width}. {advice}"
                skipped = tally.reject(line, "too many cells", cause)
        elif width > 1 and all(
            key == name_key(str(c)) for key, c in zip_longest(keys, cells[:width], fillvalue="")
        ):
            skipped = tally.drop(line, "a repeat of the header")
        yield Row(line, fields, skipped)


def _named(names: list[str]) -> list[str]:
    return distinct(n if n.strip() else f"column {place}" for place, n in enumerate(names, start=1))


def _is_blank(cell: object) -> bool:
    return cell is None or not str(cell).strip()


def _is_example(header: Header, cells: Sequence[object]) -> bool:
    if len(cells) != len(header.names) or not {"text", "aspect"} <= header.fields.keys():
        return False
    text, aspect = (cells[header.names.index(header.fields[f][0])] for f in ("text", "aspect"))
    return not _is_blank(aspect) and str(aspect).strip().casefold() in str(text).casefold()
