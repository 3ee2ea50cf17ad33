"""The corpora of one training job, with no sentence that any holds out left in training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from absc.corpora.corpus import SPLITS, Corpus, Split
from absc.document import Document
from trees.errors import InputError


@dataclass(frozen=True)
class Member:
    """One corpus of a mixture.

    Attributes:
        weight: how many times an epoch goes through its training set. With 0 it is only scored.
        scheme: the name of its annotation scheme, which other corpora may share.
        is_named: it is a public corpus or the demo, and not the user's own text.
    """

    name: str
    corpus: Corpus
    weight: float
    scheme: str
    is_named: bool

    @property
    def splits(self) -> list[Split]:
        return [replace(getattr(self.corpus, name), scheme=self.scheme) for name in SPLITS]


@dataclass(frozen=True)
class Mixture:
    """One corpus or several. The first gives a result its main scores."""

    members: Sequence[Member]

    @classmethod
    def of(cls, members: Sequence[Member]) -> "Mixture":
        """The mixture of these corpora. A lone one is kept as it is."""
        if len(members) == 1:
            return cls(members)
        learnt = [member for member in members if member.weight]
        _require_shared_labels(members, learnt)
        held_out = [split for m in members for split in (m.corpus.dev, m.corpus.test)]
        held_out += [member.corpus.train for member in members if not member.weight]
        return cls(
            [
                replace(m, corpus=m.corpus.without_overlap(m.name, held_out))
                if m.weight
                else replace(m, corpus=replace(m.corpus, train=Split(), dev=Split()))
                for m in members
            ]
        )

    @cached_property
    def whole(self) -> Corpus:
        """All as one corpus. The hashes of a later one's files are named as in `mams/train`."""
        first, *others = corpora = [member.corpus for member in self.members]
        if not others:
            return first
        train, dev, test = (Split.join([getattr(c, name) for c in corpora]) for name in SPLITS)
        hashes = {f"{m.name}/{k}": v for m in self.members[1:] for k, v in m.corpus.hashes.items()}
        return Corpus(
            train,
            dev,
            test,
            sorted({label for corpus in corpora for label in corpus.labels}),
            first.hashes | hashes,
            sum(corpus.removed_sentences for corpus in corpora),
            sum(corpus.removed_examples for corpus in corpora),
        )

    def by_scheme(self) -> dict[str, list[Document]]:
        """The training documents of each annotation scheme."""
        documents: dict[str, list[Document]] = {}
        for member in self.members:
            if member.weight:
                documents.setdefault(member.scheme, []).extend(member.corpus.train.documents)
        return documents

    def named_texts(self) -> list[str]:
        """The texts of the named corpora, each of which is one sentence."""
        named = (member for member in self.members if member.is_named)
        return [text for member in named for split in member.splits for text in split.texts]


def _require_shared_labels(members: Sequence[Member], learnt: Sequence[Member]) -> None:
    advice = "Rename the labels of your own data with data.labels."
    for member in members:
        others = {label for m in learnt if m is not member for label in m.corpus.labels}
        if others and others.isdisjoint(member.corpus.labels):
            raise InputError(f"{member.name} shares no label with the other corpora. {advice}")
        if not member.weight and (unknown := sorted(set(member.corpus.labels) - others)):
            raise InputError(f"No corpus teaches {member.name}'s label {unknown[0]!r}. {advice}")
