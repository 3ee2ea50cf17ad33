"""The word vectors and the trees that a model may ask for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

from absc.document import Example
from absc.vectors.config import Vectors
from trees.providers.by_sentence import BySentence, split_sentences
from trees.providers.conllu_file import GivenTrees
from trees.tree import Sentences, Tree, TreeProvider


@dataclass(frozen=True)
class Sources:
    """A model's word vectors and tree source. Either is None if the model does not use it.

    Attributes:
        by_sentence: says of an example whether each of its sentences is parsed alone.
    """

    vectors: Vectors | None
    provider: TreeProvider | None
    by_sentence: Callable[[Example], bool] = lambda _: False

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

    def trees_of(self, examples: Sequence[Example]) -> Sequence[Tree | None]:
        """A tree over the words of each example."""
        given = [example.tree for example in examples]
        if isinstance(self.provider, GivenTrees) and all(given):
            return given
        return self.parse(list(map(self.sentences, examples)))

    def parse(self, texts: Sequence[Sentences]) -> Sequence[Tree | None]:
        """A tree for each text, which is given as its sentences."""
        if self.provider is None or not texts:
            return [None] * len(texts)
        return BySentence(self.provider).parse_split(texts)
