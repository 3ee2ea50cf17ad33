"""doccano's and Label Studio's relations, which link an aspect's span to an opinion's.

People draw the arrow either way, so the spans' labels say which is which: `Aspect`, `Opinion`, or
one of those with a sentiment, as in `Aspect-POS`. The sentiment may be on either span or the arrow.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from absc.data.formats import span_lists
from absc.data.labels import CONFLICT, POLARITIES, normalise, spelled_out
from absc.data.read_log import AspectError
from trees.errors import excerpt

_ROLE = re.compile(
    r"(?<![^\W_])(?:(?P<aspect>aspect|target)|opinion)s?(?:[ _-]?(?:term|word|span)s?)?(?![^\W_])",
    re.IGNORECASE,
)
_SENTIMENTS = {*POLARITIES.values(), CONFLICT}


class Region(NamedTuple):
    """A marked span.

    Attributes:
        cells: its place, as the fields of a table's row.
        role: `aspect` or `opinion`, if its labels name one.
        labels: the rest of its labels.
    """

    cells: dict[str, Any]
    role: str | None
    labels: list[str]


class Link(NamedTuple):
    """One opinion of an export. Either span may be missing, and the label too."""

    aspect: Region | None
    opinion: Region | None
    label: str | None


class Markup(NamedTuple):
    """One person's spans in a text by their ids, and the relations between them."""

    regions: dict[str, Region]
    relations: list[dict[str, Any]]


def unnamed_role(rows: Iterable[Mapping[str, object]]) -> str | None:
    """What a span is if its label names no role, or None if no relation joins two roles."""
    named: set[str | None] = set()
    is_linked = False
    for markup in (markup for row in rows for markup in _markups(row)):
        roles = {key: region.role for key, region in markup.regions.items()}
        named.update(roles.values())
        for first, second in map(_ends, markup.relations):
            is_linked |= {first, second} <= roles.keys() and roles[first] != roles[second]
    if not is_linked:
        return None
    return "aspect" if "opinion" in named else "opinion"


def links(row: Mapping[str, object], unnamed: str) -> Iterator[Link]:
    """A link for each relation between an aspect and an opinion, and for each span with none."""
    for markup in _markups(row):
        regions, linked = markup.regions, set()
        roles = {key: region.role or unnamed for key, region in regions.items()}
        for relation in markup.relations:
            ends = _ends(relation)
            if absent := [key for key in ends if key not in regions]:
                message = f"a relation leads to the span {excerpt(absent[0])}, which is not there."
                raise AspectError("a bad relation", message)
            if roles[ends[0]] != roles[ends[1]]:
                aspect, opinion = (regions[key] for key in sorted(ends, key=roles.__getitem__))
                linked.update(ends)
                yield Link(aspect, opinion, _label([opinion, aspect], _names(relation)))
        for key, region in regions.items():
            if key not in linked and roles[key] == "aspect":
                yield Link(region, None, _label([region], []))
            elif key not in linked:
                yield Link(None, region, _label([region], []))


def _markups(row: Mapping[str, Any]) -> Iterator[Markup]:
    spans = [span for span in span_lists.find(row, None) if isinstance(span, dict)]
    if not any("result" in span for span in spans):
        regions = {str(span.get("id", f"#{n}")): _region(span) for n, span in enumerate(spans)}
        yield Markup(regions, _relations(row.get("relations")))
        return
    for work in spans:
        if not work.get("was_cancelled"):
            regions = {key: _region(span) for key, span in span_lists.regions(work).items()}
            yield Markup(regions, _relations(work.get("result")))


def _relations(items: object) -> list[dict[str, Any]]:
    listed = items if isinstance(items, list) else []
    return [item for item in listed if isinstance(item, dict) and "from_id" in item]


def _ends(relation: Mapping[str, Any]) -> list[str]:
    return [str(relation.get(name)) for name in ("from_id", "to_id")]


def _region(span: dict[str, Any]) -> Region:
    names = _names(span)
    found = next(filter(None, map(_ROLE.search, names)), None)
    role = found and ("aspect" if found["aspect"] else "opinion")
    rest = (_ROLE.sub("", name).strip(" _:/()") if _ROLE.search(name) else name for name in names)
    labels = [name if name[1:].isdigit() else name.strip("- ") for name in rest]
    return Region(span_lists.named_cells(span), role, labels)


def _names(item: Mapping[str, Any]) -> list[str]:
    """The labels of a span or relation. Label Studio's `type` only says that it is a relation."""
    names: list[str] = []
    for key in ("choices", "labels", "label", "type"):
        value = item.get(key)
        if value is not None and (key, value) != ("type", "relation"):
            names += map(str, value if isinstance(value, list) else [value])
    return names


def _label(regions: list[Region], on_relation: list[str]) -> str | None:
    """A known sentiment comes first, as an arrow may be named `describes`, or a span `food`."""
    on_spans = [label for region in regions for label in region.labels]
    for name in map(spelled_out, [*on_relation, *on_spans]):
        if name and normalise(name) in _SENTIMENTS:
            return name
    return next(filter(None, map(spelled_out, [*on_spans, *on_relation])), None)
