"""The word vectors and the trees that a model may ask for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

from absc.corpora.example import Example
from absc.vectors.settings import Vectors
from trees.errors import InputError
from trees.providers.by_sentence import BySentence
from trees.tree import Sentences, Tree, TreeProvider, checked_parse


class GivenTrees:
    """`trees=given`. Its trees arrive with the examples, so it can parse nothing else."""

    def parse(self, sentences: Sentences) -> list[Tree]:
        raise InputError(
            "trees=given takes the heads that a corpus's own file brings, as token JSON does, and "
            "this text has none. Use another tree source, or --trees in prediction."
        )


@dataclass(frozen=True)
class Sources:
    vectors: Vectors | None
    provider: TreeProvider | None
    is_split: Callable[[Example], bool] = lambda _: False  # Whether to parse it by sentence.

    def embed(self, examples: Sequence[Example], whole_corpus: bool) -> list[Tensor | None]:
        """[words, width] for each example. A `whole_corpus` is checked and cached as one."""
        if self.vectors is None:
            return [None] * len(examples)
        sentences = list(dict.fromkeys(example.words for example in examples))
        embed = self.vectors.embed_corpus if whole_corpus else self.vectors.embed
        vectors = dict(zip(sentences, embed(sentences), strict=True))
        return [vectors[example.words] for example in examples]

    def trees_of(self, examples: Sequence[Example]) -> Sequence[Tree | None]:
        given = [example.tree for example in examples]
        if isinstance(self.provider, GivenTrees) and all(given):
            return given
        if self.provider is None:
            return [None] * len(examples)
        trees: dict[int, Tree] = {}
        choices = list(map(self.is_split, examples))
        for choice, provider in ((False, self.provider), (True, BySentence(self.provider))):
            if numbers := [number for number, made in enumerate(choices) if made == choice]:
                parsed = checked_parse(provider, [examples[number].words for number in numbers])
                trees.update(zip(numbers, parsed, strict=True))
        return [trees[number] for number in range(len(examples))]

    def parse(self, sentences: Sentences) -> Sequence[Tree | None]:
        if self.provider is None:
            return [None] * len(sentences)
        return checked_parse(self.provider, sentences)
