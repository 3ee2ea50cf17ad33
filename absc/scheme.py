"""Annotation schemes: which layers of an opinion a corpus marks."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel, ConfigDict

from absc.document import Document


class Scheme(BaseModel):
    """The layers that some labelled data marks, beside its aspects and their labels.

    Attributes:
        name: that of its corpus, unless several share it.
        opinions: it marks opinion words.
        categories: those that its opinions have, if they have any.
        implicit_aspects: an opinion may name no aspect.
        implicit_opinions: an opinion may have no opinion words.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = ""
    opinions: bool = False
    categories: list[str] = []
    implicit_aspects: bool = False
    implicit_opinions: bool = False

    @classmethod
    def of(cls, documents: Iterable[Document], name: str = "", categories: bool = True) -> "Scheme":
        """The scheme that these documents show. Without `categories`, theirs are ignored."""
        gold = [opinion for document in documents for opinion in document.labelled]
        has_opinions = any(o.opinion_spans for o in gold)
        # SemEval 2014 lists a sentence's categories apart from its aspects, which is another task.
        is_linked = any(o.category and (o.start is not None or o.opinion_spans) for o in gold)
        has_categories = categories and is_linked
        if not has_opinions and not has_categories:
            return cls(name=name)
        return cls(
            name=name,
            opinions=has_opinions,
            categories=sorted({o.category for o in gold if o.category}) if has_categories else [],
            implicit_aspects=any(o.start is None for o in gold),
            implicit_opinions=any(not o.opinion_spans for o in gold),
        )

    @property
    def layers(self) -> frozenset[str]:
        """Which of `opinions` and `categories` it has."""
        return frozenset(layer for layer in ("opinions", "categories") if getattr(self, layer))


def choose_scheme(schemes: Sequence[Scheme], name: str | None) -> Scheme:
    """The scheme of that name, or else the first of those with the most layers."""
    return max(schemes, key=lambda scheme: (scheme.name == name, len(scheme.layers)))
