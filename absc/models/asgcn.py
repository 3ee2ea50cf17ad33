"""The aspect-specific graph convolution network of Zhang, Li and Song (2019)."""

import math

import torch
from torch import Tensor, nn

from absc.config.base import Count, UnitFloat
from absc.models.base import View
from absc.models.batching import Item
from absc.models.layers import BiLstmNetwork, SentenceModel, aspect_mask, initialise, linear_weights
from trees.tree import Graph


class Asgcn(SentenceModel):
    """A BiLSTM, `layers` of graph convolution over the tree, and attention from the aspect."""

    reads_graphs = True

    hidden: Count = 300
    layers: Count = 2
    dropout: UnitFloat = 0.3

    def encode(self, view: View) -> Item:
        return {
            "vectors": view.vectors,
            "links": torch.tensor(view.tree.weights).fill_diagonal_(1),
            "weights": _position_weights(view),
            "aspect_mask": aspect_mask(view),
        }

    def network(self, width: int, classes: int) -> nn.Module:
        return AsgcnNetwork(width, classes, self.hidden, self.layers, self.dropout)

    def word_weights(self, network: nn.Module, view: View) -> Tensor:
        """Only words within `layers` links reach the aspect through the graph."""
        links = Graph(view.tree.weights > 0)
        in_reach = torch.tensor(links.distances(view.aspect)) <= self.layers
        return _position_weights(view) * in_reach


def _position_weights(view: View) -> Tensor:
    """[words]: 0 on the aspect, and falling linearly with the gap from it in the sentence."""
    (start, end), words = view.aspect, len(view.words)
    gaps = [max(start - word, word - end + 1, 0) for word in range(words)]
    return linear_weights(view, gaps)


class GraphConvolution(nn.Linear):
    def forward(self, states: Tensor, links: Tensor) -> Tensor:  # type: ignore[override]
        """`states` [batch, words, width], and `links` [batch, words, words] with self loops."""
        gathered = links @ states / (links.sum(dim=2, keepdim=True) + 1)
        return super().forward(gathered).relu()


class AsgcnNetwork(BiLstmNetwork):
    def __init__(self, inputs: int, classes: int, hidden: int, layers: int, dropout: float) -> None:
        super().__init__(inputs, hidden, dropout)
        self.graph = nn.ModuleList(GraphConvolution(2 * hidden, 2 * hidden) for _ in range(layers))
        self.output = nn.Linear(2 * hidden, classes)
        initialise(self)

    def forward(
        self,
        vectors: Tensor,
        links: Tensor,
        weights: Tensor,
        aspect_mask: Tensor,
        lengths: Tensor,
        rows: Tensor | None = None,
    ) -> Tensor:
        """Logits [examples, classes].

        vectors, lengths: [sentences, words, inputs] and [sentences]
        links: [examples, words, words], the undirected tree or the graph, with self loops
        weights, aspect_mask: [examples, words], the position weights, and true on the aspect
        rows: [examples], the sentence of each
        """
        states, is_word = self.by_example(vectors, lengths, rows)
        nodes = states
        for layer in self.graph:
            nodes = layer(nodes * weights[:, :, None], links.to(nodes.dtype))
        query = (nodes * aspect_mask[:, :, None]).sum(dim=1)
        scores = torch.einsum("bs,bws->bw", query, states)
        attention = scores.masked_fill(~is_word, -math.inf).softmax(dim=1)
        return self.output(torch.einsum("bw,bws->bs", attention, states))
