"""The relational graph attention network of Wang, Shen, Yang, Quan and Wang (2020)."""

import math
import zlib

import torch
from torch import Tensor, nn

from absc.config.base import Count, UnitFloat
from absc.models.base import View
from absc.models.batching import Item
from absc.models.layers import BiLstmNetwork, SentenceModel, aspect_mask, initialise

FAR = 5  # The tag of every word beyond four arcs. Lower tags are distances.
# Relations are hashed, so there is no vocabulary to store. With this many buckets, no two
# relations of Universal Dependencies, or of spaCy's English pipelines, share one.
RELATION_BUCKETS = 368
_SCORER_WIDTH = 64


class Rgat(SentenceModel):
    """A BiLSTM, pooled by `heads` that attend to each word's relation to the aspect."""

    hidden: Count = 300
    heads: Count = 6
    tag_width: Count = 32
    dropout: UnitFloat = 0.3

    def encode(self, view: View) -> Item:
        return {"vectors": view.vectors, "tags": tags(view), "aspect_mask": aspect_mask(view)}

    def network(self, width: int, classes: int) -> nn.Module:
        return RgatNetwork(width, classes, self.hidden, self.heads, self.tag_width, self.dropout)

    @torch.no_grad()
    def word_weights(self, network: nn.Module, view: View) -> Tensor:
        """The relational heads' attention, as a share of its largest value."""
        assert isinstance(network, RgatNetwork)
        batch = tags(view)[None].to(network.output.weight.device)
        attention = network.relations(batch, torch.ones_like(batch, dtype=torch.bool))[0].cpu()
        return attention / attention.max()


def tags(view: View) -> Tensor:
    """[words]: the relation of a word that is one arc from the aspect, or else its distance."""
    distances = view.tree.distances(view.aspect)
    numbers = [min(distance, FAR) for distance in distances]
    for word, head in view.tree.arcs if view.tree.labels else []:
        if distances[word] + distances[head] == 1:
            numbers[word if distances[word] else head] = relation_tag(view.tree.labels[word])
    return torch.tensor(numbers)


def relation_tag(label: str) -> int:
    relation = label.partition(":")[0].lower()
    return FAR + 1 + zlib.crc32(relation.encode()) % RELATION_BUCKETS


class RelationalHeads(nn.Module):
    """Each head scores a word by its tag alone."""

    def __init__(self, heads: int, tag_width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(FAR + 1 + RELATION_BUCKETS, tag_width)
        self.widen = nn.Linear(tag_width, heads * _SCORER_WIDTH)
        self.score = nn.Parameter(torch.randn(heads, _SCORER_WIDTH) / _SCORER_WIDTH**0.5)

    def forward(self, tags: Tensor, is_word: Tensor) -> Tensor:
        """[batch, words] each -> [batch, words], the mean of the heads' attention."""
        inner = self.widen(self.embedding(tags)).relu().unflatten(-1, self.score.shape)
        scores = (inner * self.score).sum(dim=-1).masked_fill(~is_word[:, :, None], -math.inf)
        return scores.softmax(dim=1).mean(dim=2)


class RgatNetwork(BiLstmNetwork):
    def __init__(
        self, inputs: int, classes: int, hidden: int, heads: int, tag_width: int, dropout: float
    ) -> None:
        super().__init__(inputs, hidden, dropout)
        self.combine = nn.Sequential(
            nn.Linear(4 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()
        )
        self.output = nn.Linear(hidden, classes)
        initialise(self)
        # Added last, to keep embeddings of unit variance: smaller ones score all tags alike.
        self.relations = RelationalHeads(heads, tag_width)

    def forward(
        self,
        vectors: Tensor,
        tags: Tensor,
        aspect_mask: Tensor,
        lengths: Tensor,
        rows: Tensor | None = None,
    ) -> Tensor:
        """Logits [examples, classes].

        vectors, lengths: [sentences, words, inputs] and [sentences]
        tags, aspect_mask: [examples, words], each word's tag, and true on the aspect
        rows: [examples], the sentence of each
        """
        states, is_word = self.by_example(vectors, lengths, rows)
        aspect = (states * aspect_mask[:, :, None]).sum(dim=1) / aspect_mask.sum(
            dim=1, keepdim=True
        )
        scores = torch.einsum("bs,bws->bw", aspect, states).masked_fill(~is_word, -math.inf)
        attention = torch.stack([self.relations(tags, is_word), scores.softmax(dim=1)], dim=1)
        return self.output(self.combine(self.dropout((attention @ states).flatten(1))))
