"""The word vectors and the trees that a model may ask for."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from torch import Tensor

from absc.document import Example
from absc.vectors.config import Vectors
from trees.errors import InputError
from trees.providers.by_sentence import BySentence, split_sentences
from trees.providers.conllu_file import GivenTrees
from trees.providers.graphs import Ensemble, mean_graphs
from trees.tree import (
    ROOT,
    AspectTreeProvider,
    Sentences,
    Span,
    Tree,
    TreeProvider,
    checked_parse_around,
)


def opinion_tree(size: int, aspect: Span, opinion_words: Collection[int]) -> Tree:
    """Hang an aspect's opinion words from it, and leave the other words in a chain on each side.

    Args:
        size: the number of words.
        aspect: its words, of which the last is the root.
        opinion_words: the places of its opinion words, whose arcs are labelled `opinion`.
    """
    root = aspect[1] - 1
    heads, labels = [ROOT] * size, ["neighbour"] * size
    labels[root] = "root"
    for side in (range(root - 1, -1, -1), range(root + 1, size)):
        nearer = root
        for word in side:
            if word in opinion_words and word not in range(*aspect):
                heads[word], labels[word] = root, "opinion"
            else:
                heads[word], nearer = nearer, word
    return Tree(heads, labels)


class GoldOpinionTrees:
    """The oracle `trees=gold_opinions`, which builds opinion trees from the data's own marks."""

    caveat = "trees=gold_opinions is an oracle: its trees show the scored text's gold opinion words"

    def parse_around(self, sentences: Sentences, aspects: Sequence[Span]) -> list[Tree]:
        """Raise `InputError`, since text that needs parsing has brought no marks."""
        raise InputError(
            "trees=gold_opinions takes the opinion words that the data marks, as data=aste_14res "
            "does, and this text has none. trees=opinions finds them with a model."
        )


@dataclass(frozen=True)
class Sources:
    """A model's word vectors and tree source. Either is None if the model does not use it.

    Attributes:
        by_sentence: says of an example whether each of its sentences is parsed alone.
        graphs: the model takes a graph in place of a tree.
    """

    vectors: Vectors | None
    provider: TreeProvider | AspectTreeProvider | None
    by_sentence: Callable[[Example], bool] = lambda _: False
    graphs: bool = False

    def embed(self, examples: Sequence[Example], is_corpus: bool) -> list[Tensor | None]:
        """[words, width] for each example. A whole corpus is checked and cached as one."""
        if self.vectors is None:
            return [None] * len(examples)
        sentences = list(dict.fromkeys(example.words for example in examples))
        embed = self.vectors.embed_corpus if is_corpus else self.vectors.embed
        vectors = dict(zip(sentences, embed(sentences), strict=True))
        return [vectors[example.words] for example in examples]

    def sentences(self, example: Example) -> list[tuple[str, ...]]:
        """The parts of an example that are parsed alone."""
        if self.by_sentence(example):
            return split_sentences(example.words, example.edges)
        return [example.words]

    def trees_of(self, examples: Sequence[Example]) -> Sequence[Any]:
        """A tree over the words of each example, which may be built around its aspect."""
        if isinstance(self.provider, Ensemble) and self.graphs:  # A member may read the corpus.
            members = (replace(self, provider=each) for each in self.provider.sources.values())
            return mean_graphs(member.trees_of(examples) for member in members)
        given = [example.tree for example in examples]
        if isinstance(self.provider, GivenTrees) and all(given):
            return given
        if isinstance(self.provider, GoldOpinionTrees) and any(e.opinion_words for e in examples):
            return [opinion_tree(len(e.words), e.aspect, e.opinion_words) for e in examples]
        if isinstance(self.provider, AspectTreeProvider) and examples:
            sentences, aspects = [e.words for e in examples], [e.aspect for e in examples]
            return checked_parse_around(self.provider, sentences, aspects, self.graphs)
        return self.parse(list(map(self.sentences, examples)))

    def parse(self, texts: Sequence[Sentences]) -> Sequence[Any]:
        """A tree for each text, which is given as its sentences."""
        if self.provider is None or not texts:
            return [None] * len(texts)
        return BySentence(self.provider, self.graphs).parse_split(texts)
