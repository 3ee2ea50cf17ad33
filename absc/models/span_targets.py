"""A text's gold opinions, as the tags and links that a span network learns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from absc.document import Document
from absc.inference.decoding import BEGIN, INSIDE, NO_LINK, OUTSIDE, Frame, candidate_pairs
from absc.inference.passages import Passage, locate
from absc.models.batching import Item
from absc.scheme import Scheme
from trees.tree import Span

IGNORED = -1  # Targets are stored plus one, so that the zeros of padding read as this.


@dataclass
class Gold:
    """What one passage marks, as subwords. A link has a label, and perhaps a category."""

    aspects: set[Span] = field(default_factory=set)
    opinions: set[Span] = field(default_factory=set)
    links: dict[tuple[Span | None, Span | None], tuple[str, str | None]] = field(
        default_factory=dict
    )


def gold_of(parts: Sequence[Passage], documents: Iterable[Document]) -> list[Gold]:
    """What the documents of one text mark in each of its passages."""
    gold = [Gold() for _ in parts]
    for document in documents:
        for index, aspect in (locate(parts, opinion.offsets) for opinion in document.aspects):
            gold[index].aspects.add(aspect)
        for opinion in document.labelled:
            home, span = (0, None) if opinion.start is None else locate(parts, opinion.offsets)
            outcome = str(opinion.label), opinion.category
            if not opinion.opinion_spans:
                gold[home].links.setdefault((span, None), outcome)
            for index, words in (locate(parts, offsets) for offsets in opinion.opinion_spans):
                gold[index].opinions.add(words)
                # Each sentence is read alone, so an aspect in another one is implicit here.
                gold[index].links.setdefault((span if index == home else None, words), outcome)
    return gold


def targets_of(
    passage: Passage, gold: Gold, scheme: Scheme, frame: Frame, labels: Sequence[str]
) -> Item:
    """A passage's targets, each plus one, so that 0 is a target that is not learnt.

    Returns:
        `tags` [subwords, 2] of aspects and of opinions, and `links` [pairs, 6]. A link holds the
        positions of its two spans, its class and its category. `presence` [labels] has nothing
        added, and is 1 for each label that the passage has.
    """
    tags = torch.full((len(frame.around(passage)), 2), IGNORED)
    layers = [gold.aspects, gold.opinions] if scheme.opinions else [gold.aspects]
    for layer, spans in enumerate(layers):
        tags[slice(*frame.place((0, len(passage.ids)))), layer] = OUTSIDE
        for start, end in map(frame.place, sorted(spans)):
            tags[start, layer], tags[start + 1 : end, layer] = BEGIN, INSIDE
    links = torch.tensor(list(_links(gold, scheme, frame, labels)), dtype=torch.long).view(-1, 6)
    marked = {label for label, _ in gold.links.values()}
    presence = torch.tensor([label in marked for label in labels], dtype=torch.float)
    return {"tags": tags + 1, "links": links + 1, "presence": presence}


def _links(
    gold: Gold, scheme: Scheme, frame: Frame, labels: Sequence[str]
) -> Iterator[tuple[int, ...]]:
    for aspect, opinion in candidate_pairs(scheme, sorted(gold.aspects), sorted(gold.opinions)):
        label, category = gold.links.get((aspect, opinion), (None, None))
        yield (
            *frame.place(aspect),
            *frame.place(opinion),
            NO_LINK + 1 + labels.index(label) if label in labels else NO_LINK,
            scheme.categories.index(category) if category in scheme.categories else IGNORED,
        )


def summed_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The cross-entropy of `logits` [..., classes], summed over the targets that are learnt."""
    return torch.nn.functional.cross_entropy(
        logits.flatten(end_dim=-2), targets.flatten(), ignore_index=IGNORED, reduction="sum"
    )
