"""Annotation schemes: which layers of an opinion a corpus marks."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel, ConfigDict, Field

from absc.document import Document


class Calibration(BaseModel):
    """From a network's logits to probabilities. The defaults serve until it is fitted.

    Attributes:
        weights, bias: the log odds that an opinion is there, from those of its `Link.clues`.
        threshold: the least confidence of an opinion that is kept.
        found, given: the temperatures for the label of a found opinion and of a given aspect.
        votes: how much it counts for a given aspect that its passage has a complaint, or praise.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    weights: list[float] = [0.1, 0.5, 0.5, 0.2]
    bias: float = -1.0
    threshold: float = 0.3
    found: float = 1.0
    given: float = 1.0
    votes: float = 0.0


class Scheme(BaseModel):
    """The layers that some labelled data marks, beside its aspects and their labels.

    Attributes:
        name: that of its corpus, unless several share it.
        opinions: it marks opinion words.
        categories: those that its opinions have, if they have any.
        implicit_aspects: an opinion may name no aspect.
        implicit_opinions: an opinion may have no opinion words.
        calibration: if its found opinions have a confidence, how to get that.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = ""
    opinions: bool = False
    categories: list[str] = []
    implicit_aspects: bool = False
    implicit_opinions: bool = False
    calibration: Calibration | None = Field(default=None, exclude_if=lambda value: value is None)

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
