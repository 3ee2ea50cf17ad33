"""Sources of weighted graphs: the impact matrix itself, and the vote of several sources."""

from collections.abc import Iterable, Sequence

import numpy as np

from trees.errors import InputError
from trees.providers.induced import FromImpact
from trees.tree import (
    AspectTreeProvider,
    Graph,
    Sentences,
    Span,
    Structure,
    TreeProvider,
    checked_parse,
    checked_parse_around,
)


class ImpactGraph(FromImpact):
    """The impact matrix with no decoding. Each row is scaled so that its largest entry is 1.

    Args:
        impact: The source of the impact matrices.
    """

    gives_graphs = True

    def parse(self, sentences: Sentences) -> list[Graph]:
        """Compute or look up the graph of each sentence, which is a list of words."""
        return list(map(Graph.of_scores, self.impact.matrices(sentences)))


class Ensemble:
    """The mean of several sources' weights. An arc weighs the share of the trees that have it.

    Args:
        sources: Sources of trees or graphs, under any names. If one builds its trees around an
            aspect, so does the ensemble.
    """

    gives_graphs = True

    def __init__(self, **sources: TreeProvider | AspectTreeProvider) -> None:
        for name, source in sources.items():
            if not isinstance(source, TreeProvider | AspectTreeProvider):
                raise InputError(f"The ensemble's {name} is no source of trees or graphs.")
        if len(sources) < 2:
            raise InputError("An ensemble needs at least two sources.")
        self.sources = sources
        if any(isinstance(source, AspectTreeProvider) for source in sources.values()):
            self.parse_around = self._parse_around

    def parse(self, sentences: Sentences) -> list[Graph]:
        """Parse each sentence, which is a list of words, with every source."""
        return mean_graphs(checked_parse(s, sentences, graphs=True) for s in self.sources.values())

    def _parse_around(self, sentences: Sentences, aspects: Sequence[Span]) -> list[Graph]:
        sources = self.sources.values()
        return mean_graphs(
            checked_parse_around(s, sentences, aspects, graphs=True) for s in sources
        )


def mean_graphs(by_source: Iterable[Sequence[Structure]]) -> list[Graph]:
    """For each sentence, the mean weights of the structures that several sources gave it."""
    votes = zip(*by_source, strict=True)
    return [Graph(np.mean([each.weights for each in vote], axis=0)) for vote in votes]
