"""Which column of a table, or key of an object, holds which field."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from trees.errors import InputError, excerpt, require_choice
from trees.text.cleaning import clean

# A field's name for the user's column, or None to say that no column holds the field.
ColumnMap = Mapping[str, str | None]
# Where a row has several names of one field, the earliest here wins.
USUAL_NAMES = {
    "text": (
        *("text", "sentence", "review", "review_text", "review_body"),
        *("comment", "feedback", "content", "body", "tweet", "comments", "reviews"),
    ),
    "aspect": ("aspect", "term", "span", "aspect_term", "target", "mention"),
    "label": ("label", "polarity", "sentiment"),
    "start": ("start", "from", "begin", "offset", "start_char", "char_start", "start_offset"),
    "end": ("end", "to", "end_char", "char_end", "end_offset"),
    "ordinal": ("ordinal",),
}
# These never help to find a header or the text, as raw reviews often have such columns too.
LAYER_NAMES = {
    "opinion": ("opinion", "opinion_term", "opinion_words"),
    "opinion_spans": ("opinion_spans",),
    "category": ("category", "aspect_category"),
}
_ALL_NAMES = USUAL_NAMES | LAYER_NAMES


class Columns:
    """The usual names, and over them the ones that the user gives."""

    def __init__(self, given: ColumnMap | None = None) -> None:
        if given is not None and not isinstance(given, Mapping):
            raise InputError("data.columns must be a mapping, such as '{text:Comment}'.")
        self.given = {field: name and str(name) for field, name in (given or {}).items()}
        for field in self.given:
            require_choice("A field of data.columns or --columns", field, _ALL_NAMES)
        self._meanings = {
            name_key(name): (field, rank)
            for field, names in _ALL_NAMES.items()
            for rank, name in enumerate(names)
            if field not in self.given
        }
        self._meanings |= {name_key(name): (field, 0) for field, name in self.given.items() if name}

    def find(self, names: Iterable[str]) -> dict[str, list[str]]:
        """The names that could hold each field but the layers, best first."""
        return {field: held for field, held in self._find(names).items() if field in USUAL_NAMES}

    def find_layers(self, names: Iterable[str]) -> dict[str, list[str]]:
        """The same for the opinion words and the category."""
        return {field: held for field, held in self._find(names).items() if field in LAYER_NAMES}

    def _find(self, names: Iterable[str]) -> dict[str, list[str]]:
        known = [(self._meanings[key], n) for n in names if (key := name_key(n)) in self._meanings]
        by_field: dict[str, list[str]] = {}
        for (field, _), name in sorted(known, key=lambda pair: pair[0][1]):
            by_field.setdefault(field, []).append(name)
        return {
            field: [self.given[field] or ""] if self.given.get(field) in rivals else rivals
            for field, rivals in by_field.items()
        }

    def missing(self, field: str, names: Sequence[str]) -> str:
        """Why none of `names` holds `field`, and what to do about it."""
        present = f"The columns are {excerpt(', '.join(names), 200)}."
        if name := self.given.get(field):
            return f"no column is named {excerpt(name)}. {present}"
        return (
            f"no column holds the {field} ({', '.join(USUAL_NAMES[field][:5])}). {present} Name "
            f"one with --columns {field}=NAME or 'data.columns={{{field}:NAME}}'."
        )


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """The same for `Aspect Term` and `aspect_term`, and for a name that `distinct` numbered."""
    return re.sub(r" \(\d+\)$|[\W_]", "", clean(name)).casefold() or name.strip()


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with repeats numbered as in `note (2)`, so that no column hides another."""
    taken: dict[str, int] = {}
    for name in names:
        unused = name
        while unused in taken:
            taken[name] += 1
            unused = f"{name} ({taken[name]})"
        taken[unused] = 1
    return list(taken)
