"""DimABSA's JSON lines: `Text`, and a `Quadruplet` list with words in place of offsets."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from absc.data.formats.grid import Rows
from absc.data.formats.tuples import by_words
from absc.data.read_log import ReadLog
from absc.document import Document

_KEYS = "Aspect", "Category", "Polarity", "Opinion"  # In the order of OATS's quads.


def fits(fields: Mapping[str, object]) -> bool:
    """Whether a record is in DimABSA's layout."""
    return isinstance(fields.get("Quadruplet"), list) and isinstance(fields.get("Text"), str)


def read(rows: Rows, read_log: ReadLog) -> Iterator[Document]:
    """A document for each record, with an opinion for each quad."""
    for line, record, skipped, _ in rows(read_log):
        fields: Mapping[str, Any] = record
        if not skipped and not fits(fields):
            cause = "expected the text `Text` and the list `Quadruplet`."
            skipped = read_log.reject(line, "a missing field", cause)
        if skipped:
            yield Document("", (), {"text": ""}, line, skipped)
            continue
        document = Document(fields["Text"], (), {"text": fields["Text"]}, line)
        quads = [
            [quad.get(key) for key in _KEYS] if isinstance(quad, dict) else None
            for quad in fields["Quadruplet"]
        ]
        yield read_log.parse(document, quads, partial(by_words, read_log), as_one=True)
