"""Which column of a table, or key of an object, holds which field."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from trees.errors import InputError, excerpt, require_choice
from trees.text.cleaning import clean

# The user's column for a field, or None to say that none holds it. The text may have several.
ColumnMap = Mapping[str, str | Sequence[str] | None]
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
ALL_NAMES = USUAL_NAMES | LAYER_NAMES


class Columns:
    """The usual names, and over them the ones that the user gives.

    Attributes:
        given: the user's column for each field that they named, and of several the first.
        texts: all the columns that they named for the text.
    """

    def __init__(self, given: ColumnMap | None = None) -> None:
        if given is not None and not isinstance(given, Mapping):
            raise InputError("data.columns must be a mapping, such as '{text:Comment}'.")
        self.given: dict[str, str | None] = {}
        self.texts: list[str] = []
        for field, named in (given or {}).items():
            require_choice("The field that a column is named for", field, ALL_NAMES)
            names = [str(n) for n in (named if isinstance(named, list | tuple) else [named]) if n]
            if field == "text":
                self.texts = list(dict.fromkeys(names))
            elif len(names) > 1:
                raise InputError(f"Only the text can be in several columns, and not the {field}.")
            self.given[field] = names[0] if names else None
        self._meanings = {
            name_key(name): (field, rank)
            for field, names in ALL_NAMES.items()
            for rank, name in enumerate(names)
            if field not in self.given
        }
        self._meanings |= {name_key(name): (field, 0) for field, name in self.given.items() if name}

    def find(
        self, names: Iterable[str], fields: Collection[str] = USUAL_NAMES
    ) -> dict[str, list[str]]:
        """The names that could hold each of those fields, best first."""
        known = [(self._meanings[key], n) for n in names if (key := name_key(n)) in self._meanings]
        by_field: dict[str, list[str]] = {}
        for (field, _), name in sorted(known, key=lambda pair: pair[0][1]):
            by_field.setdefault(field, []).append(name)
        return {
            field: [self.given[field] or ""] if self.given.get(field) in rivals else rivals
            for field, rivals in by_field.items()
            if field in fields
        }


def none_holds(field: str, names: Iterable[str], option: str) -> str:
    """That none of `names` holds a field, and that `option` can name one."""
    usual = ", ".join(USUAL_NAMES[field][:5])
    return f"no column holds the {field} ({usual}). {_present(names)} Name one with {option}."


def none_is_named(name: str, names: Iterable[str]) -> str:
    """That none of `names` is the one that the user asked for."""
    return f"no column is named {excerpt(name)}. {_present(names)}"


def _present(names: Iterable[str]) -> str:
    return f"The columns are {excerpt(', '.join(names), 300)}."


def find_column(wanted: str, names: Collection[str]) -> str | None:
    """The column that a user means. Of a dotted name, they may give more or less than it has."""
    if wanted in names:
        return wanted
    key, last = name_key(wanted), name_key(wanted.rpartition(".")[2])
    ends = [n for n in names if key in (name_key(n.split(".")[0]), name_key(n.split(".")[-1]))]
    alike = [name for name in names if name_key(name) == key] or (ends if len(ends) == 1 else [])
    return next(iter(alike or (name for name in names if name_key(name) == last)), None)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """The same for `Aspect Term` and `aspect_term`, and for a name that `distinct` numbered."""
    return re.sub(r" \(\d+\)$|[\W_]", "", clean(name)).casefold() or name.strip()


def name_words(name: str) -> list[str]:
    """The words of `ownerReply`, `owner_reply` or `owner.reply`, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", clean(name))
    return re.findall(r"[^\W_]+", spaced.casefold()) or [""]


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
