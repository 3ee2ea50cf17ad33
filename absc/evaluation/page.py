"""The page of `absc compare`: one file with no scripts, in which every text is escaped."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import jinja2

from absc.document import Example
from absc.drawing import arc_levels, drawn_arcs
from absc.output.escaping import terminal
from trees.tree import Structure

Seen = tuple[Example, Structure | None]  # An example as a model saw it, and its structure.
_LETTER, _SPACE, _LEVEL, _LINE = 8.4, 14, 12, 22  # In pixels. The font is monospaced, at 14.


class _Word(NamedTuple):
    text: str
    x: float
    role: str


class _Arc(NamedTuple):
    head: float
    dependent: float
    top: int
    is_shared: bool


class _Picture(NamedTuple):
    side: str
    words: list[_Word]
    arcs: list[_Arc]
    width: float
    base: int  # Where the arcs end, above the words.


def render_page(
    differences: object, rows: Sequence[Mapping[str, Any]], a: Sequence[Seen], b: Sequence[Seen]
) -> str:
    """The page of some `Differences`, with each of their `rows` as A and B saw it."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: terminal(value) if isinstance(value, str) else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    changes = [
        {**row, "pictures": list(_pictures(*seen))} for row, *seen in zip(rows, a, b, strict=True)
    ]
    return environment.get_template("page.html").render(
        differences=differences, changes=changes, line=_LINE
    )


def _pictures(a: Seen, b: Seen) -> Iterator[_Picture]:
    """One for each side that has a structure, or else one of the words alone."""
    links = [set(map(frozenset, drawn_arcs(tree))) for _, tree in (a, b) if tree]
    shared = set.intersection(*links) if links and a[0].words == b[0].words else None
    sides = [(side, seen) for side, seen in zip("AB", (a, b), strict=True) if seen[1]]
    for side, (example, tree) in sides or [("", a)]:
        widths = [_SPACE + _LETTER * _columns(terminal(word)) for word in example.words]
        middles = [
            round(end - width / 2, 1) for end, width in zip(accumulate(widths), widths, strict=True)
        ]
        roles = dict.fromkeys(example.opinion_words, "opinion") | dict.fromkeys(
            range(*example.aspect), "aspect"
        )
        words = [_Word(word, middles[n], roles.get(n, "")) for n, word in enumerate(example.words)]
        pairs = drawn_arcs(tree) if tree else []
        levels = arc_levels(pairs)
        base = _LEVEL * max(levels.values(), default=0) + 2
        arcs = [
            _Arc(
                middles[head]
                + (4 if word > head else -4),  # Apart from the arc that arrives there.
                middles[word],
                base - _LEVEL * levels[min(word, head), max(word, head)],
                shared is None or frozenset((word, head)) in shared,
            )
            for word, head in pairs
        ]
        yield _Picture(side, words, arcs, round(sum(widths)), base)


def _columns(word: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in word)
