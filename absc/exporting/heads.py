"""The heads of one scheme as ONNX graphs, in float32. Each mirrors a method of `SpanNetwork`."""

import math
from typing import Any

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn

from absc.exporting.graph import RUNTIME, Graph, Signature


class Heads:
    """Builds the graphs that read a span network's `states` [batch, subwords, width].

    Args:
        network: a `SpanNetwork` on the CPU.
        scheme, schemes: the number of the scheme to keep, and how many the network has.
    """

    def __init__(self, network: Any, scheme: int, schemes: int) -> None:
        self._output, self._pooling = network.output, network.pooling
        self._scheme, self._schemes = scheme, schemes
        width = network.encoder.config.hidden_size
        self._states: Signature = np.float32, ["batch", "subwords", width]

    def tagger(self) -> bytes:
        """The graph to `tags` [batch, subwords, 2, tags], of aspects and of opinions."""
        aspects = self._own_rows(self._output["tags"])
        opinions = [torch.zeros_like(part) for part in aspects]
        if "opinion_tags" in self._output:
            opinions = self._own_rows(self._output["opinion_tags"])
        graph = Graph(states=self._states)
        logits = graph.linear("states", *map(torch.cat, zip(aspects, opinions, strict=True)))
        tags = graph.add("Reshape", logits, [0, 0, 2, -1])
        return graph.serialise({"tags": (tags, ["batch", "subwords", 2, len(aspects[1])])})

    def classifier(self) -> bytes:
        """The graph from `rows`, `aspect_mask` and `weights` to `labels` [aspects, labels]."""
        graph = Graph(
            states=self._states,
            rows=(np.int64, ["aspects"]),
            aspect_mask=(np.bool_, ["aspects", "subwords"]),
            weights=(np.float32, ["aspects", "subwords"]),
        )
        states = graph.add("Gather", "states", "rows")
        if self._pooling == "max":
            aspect = _maximum(graph, states, "aspect_mask")
        else:
            aspect = _mean(graph, states, graph.add("Cast", "aspect_mask", to=TensorProto.FLOAT))
        features = graph.add("Concat", aspect, _mean(graph, states, "weights"), axis=1)
        layer = self._output["classes"]
        logits = graph.linear(features, layer.weight, layer.bias)
        return graph.serialise({"labels": (logits, ["aspects", layer.out_features])})

    def linker(self, categories: int) -> bytes:
        """The graph from `pairs` [pairs, 5] to `labels` [pairs, 1 + labels].

        If the scheme has any, it also gives `categories` [pairs, categories].
        """
        scorer = self._output["links"]
        graph = Graph(states=self._states, pairs=(np.int64, ["pairs", 5]))
        rows = graph.add("Gather", "pairs", np.int64(0), axis=1)
        features = _pair_features(graph, scorer, rows)
        hidden = graph.linear(features, scorer.hidden[0].weight, scorer.hidden[0].bias)
        weight, bias = self._own_rows(scorer.labels)
        labels = graph.linear(graph.add("Gelu", hidden, domain=RUNTIME), weight, bias)
        outputs: dict[str, tuple[str, list[str | int]]] = {"labels": (labels, ["pairs", len(bias)])}
        if categories:
            whole = graph.add("Gather", graph.add("Gather", "states", np.int64(0), axis=1), rows)
            weight, bias = (part[:categories] for part in self._own_rows(scorer.categories))
            logits = graph.linear(graph.add("Concat", features, whole, axis=1), weight, bias)
            outputs["categories"] = logits, ["pairs", categories]
        return graph.serialise(outputs)

    def _own_rows(self, layer: nn.Linear) -> list[Tensor]:
        """The scheme's part of the weight and the bias of a layer that serves every scheme."""
        return [part.chunk(self._schemes)[self._scheme] for part in (layer.weight, layer.bias)]


def _pair_features(graph: Graph, scorer: Any, rows: str) -> str:
    """[pairs, features]: the two spans, their product, the words between them and their gap."""
    add = graph.add
    _, aspect_start, aspect_end, opinion_start, opinion_end = graph.add_with_outputs(
        "Split", 5, "pairs", axis=1
    )
    first, last = add("Min", aspect_start, opinion_start), add("Max", aspect_end, opinion_end)
    length = add("Gather", add("Shape", "states"), np.int64(1))
    positions = add("Range", np.int64(0), length, np.int64(1))
    projected = graph.linear("states", scorer.project.weight, scorer.project.bias)
    parts = graph.add_with_outputs("Split", 3, projected, axis=2)
    spans = (aspect_start, aspect_end), (opinion_start, opinion_end), (first, last)
    pooled = []
    for part, (start, end) in zip(parts, spans, strict=True):
        mask = add("And", add("LessOrEqual", start, positions), add("Less", positions, end))
        pooled.append(_maximum(graph, add("Gather", part, rows), mask))
    aspect, opinion, between = pooled

    gap = add("Max", add("Sub", opinion_start, aspect_end), add("Sub", aspect_start, opinion_end))
    passed = add("Cast", add("GreaterOrEqual", gap, scorer.gap_edges), to=TensorProto.INT64)
    side = add("Where", add("Less", first, aspect_start), [2], [1])
    bucket = add("Add", add("Mul", add("ReduceSum", passed, [1]), [2]), side)
    bucket = add("Where", add("Equal", first, [0]), [0], bucket)
    gaps = add("Gather", scorer.gaps.weight, add("Squeeze", bucket, [1]))
    return add("Concat", aspect, opinion, add("Mul", aspect, opinion), between, gaps, axis=1)


def _maximum(graph: Graph, states: str, mask: str) -> str:
    """[spans, subwords, width] -> [spans, width], over the subwords where `mask` is true."""
    penalty = graph.add("Unsqueeze", graph.add("Where", mask, 0.0, -math.inf), [2])
    return graph.add("ReduceMax", graph.add("Add", states, penalty), axes=[1], keepdims=0)


def _mean(graph: Graph, states: str, weights: str) -> str:
    """[spans, subwords, width] -> [spans, width]. It is zero where no subword has any weight."""
    total = graph.add("Max", graph.add("ReduceSum", weights, [1]), 1e-6)
    shares = graph.add("Unsqueeze", graph.add("Div", weights, total), [1])
    return graph.add("Squeeze", graph.add("MatMul", shares, states), [1])
