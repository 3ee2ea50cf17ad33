"""A table's opinion words and categories: which columns hold them, and where the words stand."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from absc.data.cells import as_text, is_filled
from absc.data.offsets import (
    NEAREST,
    Annotation,
    OffsetConvention,
    find_aspect,
    nearest_pair,
    require_phrase,
    same_words,
)
from absc.data.read_log import AspectError, ReadLog
from trees.errors import excerpt
from trees.tree import Span

Cells = Mapping[str, object]
# In real annotations, two aspects of one text often differ in category.
_TEXTS_THAT_AGREE = 5
_PAIRS = TypeAdapter(list[Span])


def misfit(field: str, rows: Iterable[Cells]) -> str | None:
    """Why the column named after `field` holds something else, with `{}` for its name.

    Reviews often come with a product's `category`, or with an `opinion` that is a verdict.
    """
    filled = [row for row in rows if is_filled(row.get(field))]
    if field == "opinion" and 2 * sum(map(_quotes_text, filled)) < len(filled):
        return "{} does not pick words out of the text"
    if field == "category":
        by_text = defaultdict(list)
        for row in filled:
            by_text[str(row.get("text"))].append((str(row.get("aspect")), str(row[field])))
        several = [pairs for pairs in by_text.values() if len(dict(pairs)) > 1]
        varies = any(len({category for _, category in pairs}) > 1 for pairs in several)
        if len(several) >= _TEXTS_THAT_AGREE and not varies:
            return "{} never differs between a text's aspects, so it describes the text"
    return None


def has_opinion(cells: Cells) -> bool:
    """Whether a row gives opinion words, by themselves or by their offsets."""
    spans = cells.get("opinion_spans")
    return is_filled(cells.get("opinion")) or (is_filled(spans) and str(spans).strip() != "[]")


def opinion_spans(
    row: Annotation, aspect: Span | None, cells: Cells, convention: OffsetConvention, log: ReadLog
) -> tuple[Span, ...]:
    """The offsets of a row's opinion words. Those that the row gives win over its words.

    Args:
        row: has the row's text and line.
        aspect: of words that the text has several times, those nearest to it are meant.
    """
    phrases = _phrases(cells.get("opinion"))
    if pairs := _pairs(cells.get("opinion_spans")):
        terms = phrases if len(phrases) == len(pairs) else [""] * len(pairs)
        spans = [
            _by_offsets(Annotation(row.text, term, *pair), convention)
            for term, pair in zip(terms, pairs, strict=True)
        ]
        held = ";".join(row.text[start:end] for start, end in spans)
        if phrases and not same_words(held, ";".join(phrases)):
            advice = "empty that cell to use the words"
            log.note(row.line, f"kept by opinion_spans, which hold other words; {advice}")
        return tuple(sorted(set(spans)))
    spans = []
    for phrase in phrases:
        found = require_phrase(row.text, phrase, "opinion")
        found = [span for span in found if span not in spans] or found[:1]
        if len(found) > 1:
            if not (pair := aspect and nearest_pair([aspect], found)):
                raise AspectError(
                    "ambiguous opinion",
                    f"the opinion {excerpt(phrase)} occurs {len(found)} times. Say which in a "
                    f"column opinion_spans, as in {[list(found[0])]}.",
                )
            found = [pair[1]]
            log.note(row.line, NEAREST)
        spans += found
    return tuple(sorted(set(spans)))


def _quotes_text(row: Cells) -> bool:
    text, cell = str(row.get("text")), row["opinion"]
    if is_filled(row.get("aspect")) and same_words(text, str(cell)):  # It is the review again.
        return False
    with suppress(AspectError):
        return all(require_phrase(text, phrase, "opinion") for phrase in _phrases(cell))
    return False


def _phrases(cell: object) -> list[str]:
    if not is_filled(cell):
        return []
    parts = map(as_text, cell) if isinstance(cell, list) else as_text(cell).split(";")
    return [part.strip() for part in parts if part.strip()]


def _pairs(cell: object) -> list[Span]:
    if not is_filled(cell):
        return []
    try:
        return _PAIRS.validate_json(cell) if isinstance(cell, str) else _PAIRS.validate_python(cell)
    except ValidationError:
        message = f"opinion_spans must be a list such as [[4, 8]], not {excerpt(str(cell))}."
        raise AspectError("bad opinion offsets", message) from None


def _by_offsets(annotation: Annotation, convention: OffsetConvention) -> Span:
    """The opinion's words prove offsets that cut a word. Without them, words must be whole."""
    with suppress(AspectError):
        return find_aspect(annotation, convention=convention)
    try:
        return find_aspect(annotation._replace(term=""), convention=convention)
    except AspectError as error:
        raise AspectError("bad opinion offsets", f"in opinion_spans, {error}") from None
