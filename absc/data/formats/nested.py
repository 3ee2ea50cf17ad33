"""Records that hold objects and lists, as flat rows. A nested field gets a dotted name."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from absc.data import text_columns
from absc.data.cells import is_prose, is_words
from absc.data.columns import Columns, name_key, name_words
from absc.data.formats import grid, span_lists
from absc.data.read_log import ReadLog
from trees.errors import InputError, excerpt

Record = Mapping[str, Any]
_SAMPLE = 300
_ANNOTATED = {"aspects", "annotations", "tokens", "token", "quadruples"}
_LISTS_OF_TEXTS = {"reviews", "comments", "feedback", "texts"}


class Table(grid.Table):
    """Where a record holds a list of reviews, those are the rows, each with the record's fields.

    Args:
        is_alone: the file is one object, which is a page or a product even if it has a text.
    """

    has_header = False

    def __init__(self, columns: Columns, read_log: ReadLog, is_alone: bool = False) -> None:
        self._is_alone, self._lists = is_alone, list[str]()
        rows = islice(self.records(read_log.uncounted()), _SAMPLE)
        sample = [_flat(row.fields) for row in rows]
        while name := _list_of_reviews(sample, columns, read_log, is_alone and not self._lists):
            self._lists.append(name)
            if not is_alone:
                self.outer |= {field for record in sample for field in record} - {name}
            sample = list(islice((x for r in sample for x in self._inner(r, name)), _SAMPLE))

    @abstractmethod
    def records(self, read_log: ReadLog) -> Iterator[grid.Row]:
        """The records as the file has them."""

    def rows(self, read_log: ReadLog) -> Iterator[grid.Row]:
        number = 0
        for line, fields, skipped, _ in self.records(read_log):
            records = [_flat(fields)]
            for name in () if skipped else self._lists:
                records = [inner for record in records for inner in self._inner(record, name)]
            for record in records:
                number += 1
                place = number if read_log.place == "record" else line
                yield grid.Row(place, record, skipped, place)

    def __str__(self) -> str:
        keys = f", under the key {excerpt('.'.join(self._lists))}" if self._lists else ""
        return self.format + keys

    def _inner(self, record: Record, name: str) -> Iterator[dict[str, object]]:
        """An inner field keeps its own name, unless an outer one has it."""
        outer = {field: value for field, value in record.items() if field != name}
        if self._is_alone and name == self._lists[0]:
            outer = {}
        taken = set(map(name_key, self.outer or outer))
        for item in _items(record.get(name)):
            yield outer | {f"{name}.{f}" if name_key(f) in taken else f: item[f] for f in item}


def _flat(record: Record, prefix: str = "") -> dict[str, object]:
    """A labelling tool's record stays as it is, as its reader knows the layout."""
    if not prefix and dict not in map(type, record.values()):
        return dict(record)
    if not prefix and _is_annotated(record):
        return span_lists.lift_data(dict(record))
    flat: dict[str, object] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat


def _is_annotated(record: Record) -> bool:
    has_marks = any(isinstance(record.get(name), list) for name in _ANNOTATED)
    is_prediction = "probabilities" in record and "skipped" in record
    return has_marks or is_prediction or bool(span_lists.find(record, None))


def _items(value: object) -> Iterator[dict[str, object]]:
    """A list's records. A bare string is a record with only a text."""
    for item in value if isinstance(value, list) else ():
        yield _flat(item) if isinstance(item, dict) else {"text": item}


def _list_of_reviews(
    sample: Sequence[Record], columns: Columns, read_log: ReadLog, is_wrapper: bool
) -> str | None:
    """The field that lists the reviews, or None if the records themselves are the reviews."""
    if any(map(_is_annotated, sample)):
        return None
    lists = {name: found for name, found in _lists(sample).items() if _prose_fields(found)}
    own = [
        name for name in _prose_fields(sample) if text_columns.is_body(name) and name not in lists
    ]
    if columns.texts:
        chosen = [name for name, items in lists.items() if _has_texts(items, columns, name)]
        if not is_wrapper and not any(text.startswith(tuple(chosen)) for text in columns.texts):
            chosen = [] if _has_texts(sample, columns) else chosen
    else:
        named = [name for name in lists if _is_of_reviews(name)]
        with_body = [n for n in lists if any(map(text_columns.is_body, _prose_fields(lists[n])))]
        chosen = named or with_body or list(lists)
        if own and not is_wrapper and not named:  # A review's photos, or an owner's replies.
            chosen = [name for name in with_body if name_words(name)[-1] in _LISTS_OF_TEXTS]
            chosen += own if chosen else []
    if len(chosen) > 1:
        choices = [f"{n}.{_prose_fields(lists[n])[0]}" if n in lists else n for n in chosen]
        raise InputError(
            f"{read_log.path} has texts under both {excerpt(chosen[0])} and {excerpt(chosen[1])}. "
            f"Say which are the reviews, with {read_log.columns_option(f'text={choices[0]}')} or "
            f"{read_log.columns_option(f'text={choices[1]}')}."
        )
    return chosen[0] if chosen else None


def _lists(sample: Iterable[Record]) -> dict[str, list[Record]]:
    """The first items of each list of records, apart from a business's replies."""
    lists: dict[str, list[Record]] = defaultdict(list)
    for name, value in (pair for record in sample for pair in record.items()):
        if not isinstance(value, list) or not value or text_columns.names_reply(name):
            continue
        if isinstance(value[0], dict) or name_words(name)[-1] in _LISTS_OF_TEXTS:
            lists[name] += islice(_items(value), max(_SAMPLE - len(lists[name]), 0))
    return lists


def _is_of_reviews(name: str) -> bool:
    return name_words(name)[-1] in ("reviews", "review", "feedback")


def _prose_fields(records: Sequence[Record]) -> list[str]:
    """Those that hold text, themselves or in a list. The likeliest to be the review is first."""
    fields = {
        name: None
        for record in records
        for name, value in record.items()
        if is_prose(value) or (text_columns.is_body(name) and is_words(value))
    }
    fields |= {name: None for name, items in _lists(records).items() if _prose_fields(items)}
    return sorted(fields, key=lambda name: not text_columns.is_body(name))


def _has_texts(records: Sequence[Record], columns: Columns, within: str | None = None) -> bool:
    """Whether the records, which may be those of a list, have a column that the user named."""
    names = {name_key(name) for record in records for name in record}
    wanted = (text.removeprefix(f"{within}.") for text in columns.texts)
    if any(name_key(text) in names for text in wanted):
        return True
    deeper = _lists(records).items() if within else ()
    return any(_has_texts(items, columns, name) for name, items in deeper)
