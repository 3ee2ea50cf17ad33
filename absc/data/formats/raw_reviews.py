"""Raw reviews: a table with one review in each row, and no aspects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from absc.data.cells import is_filled
from absc.data.columns import name_words
from absc.data.formats.grid import Rows
from absc.data.read_log import ReadLog
from absc.data.text_columns import Values, is_pros_or_cons
from absc.data.wording import is_placeholder, says_nothing
from absc.document import Document
from trees.io.textfile import MAX_LINE_CHARACTERS

NO_TEXT, REPEAT = "no text", "a repeat of an earlier row"
_TIME_OF_DAY = re.compile(r"[ T]0?0:00(?::00)?(?![:\d])|(\d:\d\d)")
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?")
_SHARED_ID = re.compile(r"product|app|shop|store|hotel|place|item|business|branch|clothing|categ")


@dataclass(frozen=True)
class RawReviews:
    """A table with one review in each row. Each column of its text gives a document.

    Attributes:
        texts: the columns of the customer's words.
        stamps: the columns of ids and times, which two reviews cannot share by chance.
    """

    rows: Rows
    texts: Sequence[str]
    stamps: Sequence[str]
    read_log: ReadLog

    def read(self) -> Iterator[Document]:
        seen: set[int] = set()
        sides = set(filter(is_pros_or_cons, self.texts))
        for number, (line, fields, skipped, row) in enumerate(self.rows(self.read_log), start=1):
            texts = {
                name: within_limit(as_one_text(fields.get(name)), line, self.read_log)
                for name in self.texts
            }
            filled = [
                name
                for name, text in texts.items()
                if not is_placeholder(text) and not (name in sides and says_nothing(text))
            ]
            if not skipped and not filled:
                skipped = self.read_log.drop(line, NO_TEXT)
            elif not skipped and any(is_filled(fields.get(name)) for name in self.stamps):
                if (cells := hash(tuple(map(str, fields.values())))) in seen:
                    skipped = self.read_log.drop(line, REPEAT)
                seen.add(cells)
            for name in (filled or self.texts)[: 1 if skipped else None]:
                yield Document(
                    texts[name], (), fields, line, skipped, number=number, row=row, column=name
                )


def within_limit(text: str, line: int, read_log: ReadLog) -> str:
    """The text of a cell, unless it is too long."""
    if len(text) > MAX_LINE_CHARACTERS:
        limit = f"{MAX_LINE_CHARACTERS:,} characters"
        raise read_log.error(line, f"the text is over the limit of {limit}.")
    return text


def as_one_text(cell: object) -> str:
    """A cell as text. A list, as of a review's pros, has a line for each of its items."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list):
        return "\n".join(map(as_one_text, cell))
    return "" if cell is None or cell != cell else str(cell)  # NaN is an empty cell.


def stamp_columns(values: Values) -> list[str]:
    """The columns that hold a review's id or its time of day, given the cells of distinct rows."""
    return [name for name, cells in values.items() if _is_id(name, cells) or _has_times(cells)]


def _is_id(name: str, cells: Sequence[object]) -> bool:
    words = name_words(name)
    is_named = words[0] == "id" or words[-1].endswith(("id", "uuid")) and words[-1] != "paid"
    is_distinct = len(set(map(str, cells))) > 0.9 * len(cells)
    return is_named and is_distinct and not _SHARED_ID.search(name.casefold())


def _has_times(cells: Sequence[object]) -> bool:
    def has_time(cell: str) -> bool:
        if seconds := _UNIX_TIME.fullmatch(cell):
            return int(seconds[1]) % 3600 > 0
        time = _TIME_OF_DAY.search(cell) if len(cell) < 80 else None
        return bool(time and time[1])

    return 2 * sum(has_time(str(cell)) for cell in cells) > len(cells)
