"""What a table's columns hold, decided once from the content of the whole file."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from absc.data import layers, text_columns
from absc.data.cells import as_integer, as_text, is_filled, is_number
from absc.data.columns import LAYER_NAMES, Columns, find_column, name_key, none_holds, none_is_named
from absc.data.formats import inline, relations, span_lists
from absc.data.formats.grid import Row, Rows, Table
from absc.data.formats.raw_reviews import as_one_text, stamp_columns
from absc.data.labels import whole_number
from absc.data.offsets import (
    AS_WRITTEN,
    CONVENTIONS,
    Annotation,
    OffsetConvention,
    infer_convention,
)
from absc.data.read_log import AspectError, ReadLog
from absc.data.text_columns import Values
from absc.data.wording import is_placeholder
from trees.errors import InputError, excerpt

_SAMPLE_VALUES = 300  # Of each column, wherever in the file they stand.
_SAMPLE_ROWS = 1000  # The first, which show what a column of opinions or categories holds.
_NO_OFFSETS = "{} holds no offsets of whole words, counted from 0"


@dataclass(frozen=True)
class Schema:
    """How every row of one file is read.

    Attributes:
        names: all the columns.
        fields: the columns that hold each field. JSON records may differ, so the first that a
            row has counts. In raw reviews, every column of the text does.
        ignored: why each column with a usual name is passed over.
        has_span_lists: a row lists its aspects, as labelling tools write them.
        by_choice: those spans have their labels as Label Studio's choices.
        offsets_fit: most offsets hold whole words, so the few that do not were meant so.
        ignored_layers: why each column with a layer's name is passed over.
        span_layers: the layers that are read from each listed span's own keys.
        unnamed_role: if relations link aspects to opinions, which of them a span is by default.
        stamps: in raw reviews, the columns of ids and of times of day.
    """

    names: list[str]
    fields: dict[str, list[str]]
    first_line: int = 1
    ignored: Sequence[str] = ()
    has_span_lists: bool = False
    by_choice: bool = False
    has_tags: bool = False
    offsets_fit: bool = True
    convention: OffsetConvention = AS_WRITTEN
    ignored_layers: Sequence[str] = ()
    span_layers: Collection[str] = ()
    unnamed_role: str | None = None
    stamps: Sequence[str] = ()

    @property
    def names_aspects(self) -> bool:
        """False for raw reviews. A file with no row is neither."""
        return has_aspect(self.fields) or self.has_span_lists or self.has_tags or not self.names

    def cells(self, row: Mapping[str, object]) -> dict[str, object]:
        """The value of each field that the row has."""
        return {
            field: row[name]
            for field, names in self.fields.items()
            for name in reversed(names)
            if name in row
        }

    def entries(self, row: Mapping[str, object], cells: Mapping[str, object]) -> list[object]:
        """The fields of each of the row's aspects."""
        if not self.has_span_lists or has_aspect(cells):
            return [cells]
        return list(span_lists.cells(span_lists.find(row, cells.get("label")), self.by_choice))

    def __str__(self) -> str:
        if not self.names_aspects:
            return "the text is in " + " and ".join(excerpt(n.strip()) for n in self.fields["text"])
        parts = [
            f"the {name} is in {excerpt(held[0].strip())}" for name, held in self.fields.items()
        ]
        if self.unnamed_role:
            parts.append("relations link aspects to opinions")
        if self.convention != AS_WRITTEN:
            parts.append(f"the offsets {self.convention}")
        return ", ".join(parts)


def infer_schema(
    table: Table, rows: Rows, columns: Columns, units: str | None, read_log: ReadLog
) -> Schema:
    """Decide which column holds each field, and how offsets count.

    Args:
        rows: those of the table.
        units: `characters` or `utf-16`, if the user has said what offsets count.
    """

    def usable_rows() -> Iterator[Row]:
        return (row for row in rows(read_log.uncounted()) if not row.skipped)

    if (first := next(usable_rows(), None)) is None:
        return Schema([], {})
    schema = _by_content(_sample(usable_rows(), table), first, columns, read_log, table.outer)
    if has_aspect(schema.fields):
        schema = _with_layers(schema, columns, usable_rows)
    elif schema.has_span_lists and {"relations", "annotations"} & set(schema.names):
        role = relations.unnamed_role(row.fields for row in usable_rows())
        schema = replace(schema, unnamed_role=role)
    if schema.has_span_lists and not schema.unnamed_role:
        schema = _with_span_layers(schema, columns, usable_rows)
    if not schema.has_span_lists and not {"start", "end"} & schema.fields.keys():
        return schema
    candidates = [
        convention
        for convention in CONVENTIONS
        if units in (None, "utf-16" if convention.utf16 else "characters")
        and not (convention.inclusive and schema.has_span_lists)  # No labelling tool counts so.
    ]
    # Most files count characters. The other conventions are tried only if some offsets miss.
    for tried in ([c for c in candidates if not c.inclusive and not c.rewrite], candidates):
        annotations = (each for row in usable_rows() for each in _annotations(schema, row))
        convention, hits, misses = infer_convention(annotations, tried, read_log)
        if not misses:
            break
    if misses <= (max(hits, 2) if hits else 1):  # So few are likely mistakes, to be reported.
        return replace(schema, convention=convention)
    guessed = [f for f in ("start", "end") if f in schema.fields and f not in columns.given]
    return replace(
        schema,
        fields={name: held for name, held in schema.fields.items() if name not in guessed},
        ignored=[
            *schema.ignored,
            *(_NO_OFFSETS.format(excerpt(schema.fields[f][0])) for f in guessed),
        ],
        offsets_fit=False,
        convention=convention,
    )


def has_aspect(fields: Mapping[str, object]) -> bool:
    """Both offsets can stand in for the aspect's words."""
    return "aspect" in fields or {"start", "end"} <= fields.keys()


def annotation_of(text: str, entry: object, line: int) -> Annotation:
    """Where an entry of `Schema.entries` says that its aspect is."""
    if not isinstance(entry, dict):
        raise not_a_span(entry)
    term = as_text(entry.get("aspect")).strip()
    return Annotation(text, term, as_integer(entry, "start"), as_integer(entry, "end"), line)


def not_a_span(entry: object) -> AspectError:
    message = f"{excerpt(str(entry))} is not a span of the form [start, end, label]."
    return AspectError("bad offsets", message)


def _sample(rows: Iterator[Row], table: Table) -> Values:
    """The first filled cells of each column. A scraper's repeats say nothing new of a column."""
    values: dict[str, list[object]] = {}
    wanting: dict[str, list[object]] = {}
    seen: set[int] = set()
    for row in rows:
        if not row.fields.keys() <= values.keys():
            wanting |= {
                name: values.setdefault(name, []) for name in row.fields if name not in values
            }
        cells = [(name, c) for name in wanting if (c := row.fields.get(name)) not in ("", None)]
        if cells and (key := hash(str(row.fields))) not in seen:
            seen.add(key)
            for name, cell in cells:
                if is_filled(cell):
                    values[name].append(cell)
                if len(values[name]) == _SAMPLE_VALUES:
                    del wanting[name]
        if table.has_header and not wanting:
            break
    return values


def _by_content(
    values: Values, first: Row, columns: Columns, read_log: ReadLog, outer: Collection[str]
) -> Schema:
    names, named = list(values), columns.find(values)
    texts = [find_column(name, names) or "" for name in columns.texts]
    absent = [name for name, found in zip(columns.texts, texts, strict=True) if not found]
    present = {"text", *named, *columns.find(values, LAYER_NAMES)}
    for name in [*absent, *(n for field, n in columns.given.items() if n and field not in present)]:
        raise read_log.error(first.line, none_is_named(name, names))
    fields: dict[str, list[str]] = {"text": []}
    ignored = []
    for field, candidates in named.items():
        for name in candidates:
            if field not in columns.given and (misfit := _misfit(field, values[name])):
                ignored.append(misfit.format(excerpt(name)))
            else:
                fields.setdefault(field, []).append(name)
    lists = [
        span_lists.find({name: value}, value if name in fields.get("label", []) else None)
        for name, sample in values.items()
        for value in sample
    ]
    has_tags = any(inline.has_tags(str(cell)) for cells in values.values() for cell in cells)
    by_choice = any(map(span_lists.has_choices, lists))
    schema = Schema(names, fields, first.line, ignored, any(lists), by_choice, has_tags)

    taken = {name for field, held in fields.items() if field != "text" for name in held}
    for field, held in columns.find(names, LAYER_NAMES).items():
        taken.update(held if field in columns.given else ())
    free = {name: cells for name, cells in values.items() if name not in {*taken, *outer}}
    if schema.names_aspects:
        if len(texts) > 1:
            raise read_log.error(first.line, "a file with aspects has its text in one column.")
        usual = [name for name in fields["text"] if name in free]
        texts = texts or text_columns.of_examples(free, usual, read_log, first.line)
    else:
        written = {n: [c for c in map(as_one_text, free[n]) if not is_placeholder(c)] for n in free}
        texts = texts or text_columns.of_reviews(written, read_log, first.line)
        if not texts and (empty := [n for n in free if text_columns.is_body(n) and not written[n]]):
            raise InputError(f"No row of {read_log.path} has a text: {excerpt(empty[0])} is empty.")
    if not texts:
        cause = none_holds("text", names, read_log.columns_option("text=NAME"))
        raise read_log.error(first.line, " ".join([cause, *(f"{why}." for why in ignored)]))
    passed_over = [name for name in fields["text"] if name not in texts and values[name]]
    fields["text"] = texts
    if not schema.names_aspects:
        return replace(schema, stamps=stamp_columns(values))
    ignored += [f"{excerpt(name)} holds no prose" for name in passed_over]
    for field, (best, *rivals) in fields.items():
        for rival in (name for name in rivals if name in first.fields):
            winner, loser = excerpt(best.strip()), excerpt(rival.strip())
            if name_key(best) == name_key(rival):
                raise read_log.error(first.line, f"two columns are named {winner}.")
            if values[rival]:
                ignored.append(f"{loser}, as {winner} holds the {field}")
    return schema


def _with_layers(schema: Schema, columns: Columns, rows: Callable[[], Iterator[Row]]) -> Schema:
    """With the columns of opinion words and categories, unless they hold something else."""
    taken = {name for names in schema.fields.values() for name in names}
    named = columns.find((name for name in schema.names if name not in taken), LAYER_NAMES)
    if not named:
        return schema
    schema = replace(schema, fields=schema.fields | named)
    sample = [schema.cells(row.fields) for row in islice(rows(), _SAMPLE_ROWS)]
    reasons = {
        field: f"{reason.format(excerpt(names[0]))}. To use it, name it as the {field} column"
        for field, names in named.items()
        if field not in columns.given and (reason := layers.misfit(field, sample))
    }
    if columns.given.get("opinion", "") is None and "opinion_spans" not in columns.given:
        named.pop("opinion_spans", None)  # One switch turns off the whole layer.
    fields = {
        field: names
        for field, names in schema.fields.items()
        if field not in LAYER_NAMES or field in named.keys() - reasons.keys()
    }
    return replace(schema, fields=fields, ignored_layers=list(reasons.values()))


def _with_span_layers(
    schema: Schema, columns: Columns, rows: Callable[[], Iterator[Row]]
) -> Schema:
    """The same for the keys of listed spans, as in `"aspects": [{"opinion": "cold", ...}]`."""
    sample = [
        {**entry, "text": cells.get("text")}
        for row in islice(rows(), _SAMPLE_ROWS)
        if not has_aspect(cells := schema.cells(row.fields))
        for entry in schema.entries(row.fields, cells)
        if isinstance(entry, dict)
    ]
    unwanted = {field for field, name in columns.given.items() if not name}
    if "opinion" in unwanted:
        unwanted.add("opinion_spans")
    reasons = {field: layers.misfit(field, sample) for field in LAYER_NAMES.keys() - unwanted}
    ignored = [why.format(f"the spans' {field}") for field, why in sorted(reasons.items()) if why]
    return replace(
        schema,
        span_layers={field for field, why in reasons.items() if not why},
        ignored_layers=[*schema.ignored_layers, *ignored],
    )


def _misfit(field: str, sample: Sequence[object]) -> str | None:
    """Why a column does not hold the field that its name promises, with `{}` for that name."""
    if sample and field in ("start", "end") and all(whole_number(str(v)) is None for v in sample):
        return _NO_OFFSETS
    if sample and field in ("text", "aspect") and all(map(is_number, sample)):
        return f"{{}} holds numbers, and not the {field}"
    return None


def _annotations(schema: Schema, row: Row) -> Iterator[Annotation]:
    """Those with offsets. Reading reports what is malformed."""
    cells = schema.cells(row.fields)
    for entry in [] if span_lists.withdrawn(row.fields) else schema.entries(row.fields, cells):
        try:
            annotation = annotation_of(
                inline.untag(as_text(cells.get("text"))).text, entry, row.line
            )
        except AspectError:
            continue
        if annotation.term != "NULL" and (
            annotation.start is not None or annotation.end is not None
        ):
            yield annotation
