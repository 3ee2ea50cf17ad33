"""ARTS (Xing et al., 2020): each test example with up to three rewrites, which make a unit."""

from collections.abc import Sequence
from dataclasses import dataclass

from absc.corpora.document import Document

_SUFFIXES = ("", "_adv1", "_adv2", "_adv3")  # In the order of `REWRITES`.


@dataclass(frozen=True)
class Rewrites:
    """For each example: its kind of rewrite, its unit, and the sentence that was rewritten."""

    kinds: list[int]
    units: list[str]
    sources: list[str]

    def robustness(self, is_right: Sequence[bool]) -> dict[str, list[int]]:
        """By source sentence, its units (`of`) and those with every member right (`hits`)."""
        by_source: dict[str, dict[str, bool]] = {}
        for source, unit, right in zip(self.sources, self.units, is_right, strict=True):
            units = by_source.setdefault(source, {})
            units[unit] = units.get(unit, True) and right
        return {
            "hits": [sum(units.values()) for units in by_source.values()],
            "of": [len(units) for units in by_source.values()],
        }


def rewrites_of(documents: Sequence[Document]) -> Rewrites | None:
    """None, unless every row's `key` is its `id` with one of ARTS's suffixes, or with none."""
    kinds, units, sentences = [], [], {}
    for document in documents:
        unit, key = (str(document.fields.get(name, "")) for name in ("id", "key"))
        keys = [unit + suffix for suffix in _SUFFIXES]
        for _ in (aspect for aspect in document.aspects if not aspect.dropped):
            if not unit or key not in keys:
                return None
            kinds.append(keys.index(key))
            units.append(unit)
            if key == unit or unit not in sentences:
                sentences[unit] = document.sentence
    return Rewrites(kinds, units, [sentences[unit] for unit in units]) if any(kinds) else None
