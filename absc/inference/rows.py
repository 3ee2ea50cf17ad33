"""A file's rows with their predictions, as `absc predict` writes them."""

import dataclasses
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal

from absc.data.columns import distinct
from absc.data.formats.predictions import NO_ASPECT, NUMBER, TOTAL
from absc.data.formats.raw_reviews import NO_TEXT
from absc.data.numbering import numbered
from absc.data.read_log import ReadLog
from absc.data.reading import SentimentFile
from absc.document import Document, Dropped, Opinion
from absc.output.escaping import as_text
from trees.errors import InputError
from trees.text.sentences import sentence_spans

Row = dict[str, object]
Results = Iterable[tuple[Document, list[Opinion]]]  # Each document with its predicted opinions.
_JSON_FIELDS = (
    "aspect",
    "label",
    "probabilities",
    "words",
    "span",
    NUMBER,
    "column",
    "line",
    "text",
)
_OPINION_FIELDS = [field.name for field in dataclasses.fields(Opinion) if field.name != "line"]
_TABLE_FIELDS = (NUMBER, "column", "line", "text", "aspect", "label")
_LAYER_FIELDS = {"opinions": ("opinion", "opinion_spans"), "categories": ("category",)}
LONG_CELL = 5000
_CONTEXT_MARGIN = 250
# Ten digits or more are an id or a phone number, as is anything with a leading zero or plus.
# A last zero tells version 2.10 from 2.1, and no number keeps it.
_QUANTITY = re.compile(r"(?!-0$)-?(0|[1-9][0-9]{0,8})(\.0|\.[0-9]*[1-9])?")
_DIGITS = re.compile(r"[-+]?[0-9][0-9 ().-]*")


class RowLayout:
    """The output's columns, which a first pass settles. That also finds any bad line early.

    An input column that has the name of a predicted one comes back as `input_NAME`. A cell of
    over 5,000 characters is written only in the first of its document's rows.

    Args:
        checking: passes the documents of that first pass on, and may refuse them.
    """

    def __init__(
        self,
        file: SentimentFile | None,
        extract: bool,
        explain: bool = False,
        checking: Callable[[Iterable[Document], ReadLog], Iterable[Document]] | None = None,
    ) -> None:
        self._file, self._extract, self.explain = file, extract, explain
        self.reviews = 0
        given: dict[str, None] = {}
        self._numbers = NumberColumns()
        has_text = has_other_text = self._has_rows = False
        documents = numbered((file.documents() if extract else file.annotated()) if file else ())
        for document in checking(documents, file.read_log) if file and checking else documents:
            self.reviews = max(self.reviews, document.number)
            self._numbers.observe(document.fields, document.text)
            for aspect in document.aspects or (None,):
                if not (fields := self._given(document, aspect)).keys() <= given.keys():
                    given |= dict.fromkeys(fields)
            has_text |= document.skipped != NO_TEXT
            has_other_text |= str(document.fields.get("text") or document.text) != document.text
            self._has_rows |= document.row not in (0, document.line)
        if file and not has_text:
            raise InputError(f"No row of {file.path} has a text.")
        self._given_names = [name for name in given if name != "text" or has_other_text]

    def rows(
        self,
        results: Results,
        labels: Sequence[str],
        suffix: str,
        layers: Collection[str] = (),
        has_topics: bool = False,
    ) -> tuple[list[str], Iterator[Row]]:
        """The columns, and the rows as they come, for the format that `suffix` names.

        Args:
            layers: those that the run has learnt. A table has columns only for these. In JSON,
                every run that has a layer gives the same keys. `confidence` counts as a layer.
            has_topics: the opinions were summed up, and so have their topics and themes.
        """
        is_json = suffix == ".jsonl"
        predicted = (
            [*_JSON_FIELDS] if is_json else [*_TABLE_FIELDS, *(f"p({name})" for name in labels)]
        )
        after_label = predicted.index("label") + 1
        predicted[after_label:after_label] = [
            name
            for layer, names in _LAYER_FIELDS.items()
            if layer in layers or (is_json and _LAYER_FIELDS.keys() & layers)
            for name in names
        ]
        if "confidence" in layers and self._extract:
            predicted.append("confidence")
        if self.explain:
            predicted.append("evidence")
        if has_topics:
            at = predicted.index("label")
            predicted[at:at] = "topic", "theme"
        if self._has_rows:
            predicted.insert(predicted.index("line") + 1, "row")
        predicted += [*(("start", "end", "context") if self._extract else ()), TOTAL, "skipped"]
        kept = [name for name in self._given_names if name not in predicted]
        colliding = [name for name in self._given_names if name in predicted]
        unused = distinct([*predicted, *kept, *(f"input_{name}" for name in colliding)])
        names = dict(zip([*kept, *colliding], unused[len(predicted) :], strict=True))
        columns = [*predicted, *(names[name] for name in self._given_names)]
        return columns, self._rows(results, predicted, names, suffix)

    def _rows(
        self, results: Results, predicted: list[str], names: Mapping[str, str], suffix: str
    ) -> Iterator[Row]:
        for document, predictions in results:
            long: list[str] | None = None
            place: Row = {NUMBER: document.number or 1, TOTAL: self.reviews or 1}
            place |= {"row": document.row, "column": document.column}
            for aspect, outcome in self._outcomes(document, predictions):
                given = self._given(document, aspect)
                if suffix in (".xlsx", ".parquet"):
                    given = {n: self._numbers.typed(n, cell, suffix) for n, cell in given.items()}
                row = {name: given.get(written) for written, name in names.items()}
                row |= {"line": aspect.line if aspect else document.line, "text": document.text}
                row |= {name: cell for name, cell in place.items() if name in predicted}
                if long is None:
                    long = [name for name, cell in row.items() if len(as_text(cell)) > LONG_CELL]
                else:
                    row |= dict.fromkeys(long)
                yield row | {name: outcome[name] for name in predicted if name in outcome}

    def _given(self, document: Document, aspect: Opinion | None) -> Mapping[str, object]:
        """A format with no columns keeps its label beside each aspect."""
        if aspect and aspect.label and self._file and not self._file.has_columns:
            return {**document.fields, "label": aspect.label}
        return document.fields

    def _outcomes(
        self, document: Document, predictions: list[Opinion]
    ) -> Iterator[tuple[Opinion | None, Row]]:
        # XML is a list of aspects, not of rows, and its output lines up with its examples.
        is_xml = self._file is not None and self._file.format == "XML" and not self._extract
        if self._extract or not document.aspects:
            yield from ((None, row) for row in _in_context(document.text, predictions))
            if not predictions and (document.skipped or (self._file and not is_xml)):
                yield None, {"skipped": document.skipped or NO_ASPECT}
            return
        pending = iter(predictions)
        for aspect in document.aspects:
            if not isinstance(aspect, Dropped):
                yield aspect, _predicted(next(pending))
            elif not is_xml or aspect.reason == document.skipped:
                written = document.text[aspect.start : aspect.end]
                yield aspect, {"aspect": written, "skipped": aspect.reason}


def _in_context(text: str, predictions: list[Opinion]) -> Iterator[Row]:
    """Rows with each opinion's sentence as written, or of a huge one the part near the aspect.

    Where the aspect is implicit, the opinion words stand in for it.
    """
    if not predictions:
        return
    sentences = sentence_spans(text) or [(0, len(text))]
    for opinion in predictions:
        if opinion.start is None and not opinion.opinion_spans:  # Nothing says where it is.
            yield _predicted(opinion)
            continue
        first, last = opinion.opinion_spans[0] if opinion.start is None else opinion.offsets
        index = max(bisect_right(sentences, first, key=lambda span: span[0]) - 1, 0)
        start, end = sentences[index]
        if len(text) > LONG_CELL and end - start > 4 * _CONTEXT_MARGIN:
            start = max(start, first - _CONTEXT_MARGIN)
            end = min(end, last + _CONTEXT_MARGIN)
        yield _predicted(opinion) | {"context": text[start:end]}


def _predicted(opinion: Opinion) -> Row:
    """Every field that a prediction has. The columns say which are written."""
    cells = {name: getattr(opinion, name) for name in _OPINION_FIELDS}
    cells["opinion_spans"] = [list(span) for span in opinion.opinion_spans]
    cells["evidence"] = opinion.evidence and list(map(dataclasses.asdict, opinion.evidence))
    return cells | {f"p({label})": p for label, p in opinion.probabilities.items()}


class NumberColumns:
    """A column holds numbers if half its cells or more do, and none holds an id or the review."""

    def __init__(self) -> None:
        self._lead: Counter[str] = Counter()
        self._textual: set[str] = set()
        self._decimals: dict[str, set[object]] = {}

    def observe(self, fields: Mapping[str, object], review: str) -> None:
        """Take one row's cells into account."""
        for name, cell in fields.items():
            if name in self._textual or not isinstance(cell, str | Decimal) or cell == "":
                continue
            is_quantity = bool(_QUANTITY.fullmatch(text := str(cell)))
            self._lead[name] += 1 if is_quantity else -1
            if isinstance(cell, Decimal):
                self._decimals.setdefault(name, set()).add(cell.as_tuple().exponent)
            elif cell == review or (not is_quantity and _DIGITS.fullmatch(text)):
                self._textual.add(name)

    def typed(self, name: str, cell: object, suffix: str) -> object:
        """The cell for a format with types. It is a number only where that loses nothing."""
        if isinstance(cell, Decimal):
            if suffix == ".parquet":  # Its column has one number of decimals.
                return cell if len(self._decimals.get(name, ())) == 1 else as_text(cell)
            return cell if _QUANTITY.fullmatch(str(cell)) else as_text(cell)
        is_numeric = suffix == ".xlsx" and name not in self._textual and self._lead[name] >= 0
        if is_numeric and isinstance(cell, str) and _QUANTITY.fullmatch(cell):
            return Decimal(cell)
        return cell
