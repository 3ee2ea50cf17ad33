"""A BERT or RoBERTa as an ONNX graph with int8 weights, which reads one passage at a time.

Activations are quantised as they come, by their own range. With one passage in each call, no other
text can move that range, and there is no padding to compute.
"""

from collections.abc import Iterable

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn

from absc.exporting.graph import RUNTIME, Graph
from trees.encoder.bert import ROBERTA_FAMILY, Bert, BertLayer

# Processors without VNNI sum pairs of products in 16 bits, which weights of 8 bits would overflow.
_LARGEST_WEIGHT = 63
_LARGEST_EMBEDDING = 127
# GELU is never below -0.17. With a step of at least 2/235, the 20 levels below zero reach that.
_GELU_ZERO, _GELU_LEAST_PEAK = 20, 2.0
_TINY = 1e-6


def encoder_graph(encoder: Bert, length: int, samples: Iterable[list[int]]) -> bytes:
    """The graph from `ids` [1, subwords] to `states` [1, subwords, width].

    Args:
        encoder: in float32 on the CPU, with GELU.
        length: the most subwords in one input, special tokens included.
        samples: the ids of some ordinary inputs, which show the channels that run large.
    """
    graph, peaks = Graph(ids=(np.int64, [1, "subwords"])), _input_peaks(encoder, samples)
    states = _embeddings(graph, encoder, length)
    for layer in encoder.layers:
        assert isinstance(layer, BertLayer)
        states = _layer(graph, states, layer, peaks)
    return graph.serialise({"states": (states, [1, "subwords", encoder.config.hidden_size])})


def _embeddings(graph: Graph, encoder: Bert, length: int) -> str:
    embeddings, config = encoder.embeddings, encoder.config
    levels, steps = _quantised(embeddings.words.weight, _LARGEST_EMBEDDING)
    words = graph.add("Cast", graph.add("Gather", levels, "ids"), to=TensorProto.FLOAT)
    words = graph.add("Mul", words, graph.add("Gather", steps[:, None], "ids"))
    first = config.pad_token_id + 1 if config.model_type in ROBERTA_FAMILY else 0
    table = embeddings.positions.weight[first : first + length] + embeddings.segments.weight[0]
    positions = graph.add("Slice", table, [0], graph.add("Shape", "ids", start=1))
    return _normalised_sum(graph, words, positions, embeddings.norm)


def _layer(graph: Graph, states: str, layer: BertLayer, peaks: dict[nn.Module, Tensor]) -> str:
    packed = _smoothed(graph, states, peaks[layer.query], layer.query, layer.key, layer.value)
    projections = graph.add_with_outputs("Split", 3, packed, axis=2)
    context = graph.add("MultiHeadAttention", *projections, domain=RUNTIME, num_heads=layer.heads)
    update = _dynamic(graph, context, layer.attention_output.weight, layer.attention_output.bias)
    states = _normalised_sum(graph, update, states, layer.attention_norm)
    inner = _smoothed(graph, states, peaks[layer.intermediate], layer.intermediate)
    update = _by_subword(graph, graph.add("Gelu", inner, domain=RUNTIME), layer.output)
    return _normalised_sum(graph, update, states, layer.output_norm)


def _normalised_sum(graph: Graph, first: str, second: str, norm: nn.LayerNorm) -> str:
    total = graph.add("Add", first, second)
    return graph.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)


def _dynamic(graph: Graph, values: str, weight: Tensor, bias: Tensor) -> str:
    """A linear layer in int8, with one range for all of `values`."""
    levels, steps = _quantised(weight, _LARGEST_WEIGHT)
    return graph.add("DynamicQuantizeMatMul", values, levels.T, steps, "", bias, domain=RUNTIME)


def _smoothed(graph: Graph, values: str, peaks: Tensor, *layers: nn.Linear) -> str:
    """`layers` side by side, after a layer norm.

    A few channels there are many times larger than the rest, and would take up the whole range. As
    in SmoothQuant, each channel is scaled down, and its weights are scaled up to match.
    """
    weight = torch.cat([layer.weight for layer in layers])
    bias = torch.cat([layer.bias for layer in layers])
    scales = (peaks.clamp(min=_TINY) / weight.abs().amax(dim=0).clamp(min=_TINY)).sqrt()
    return _dynamic(graph, graph.add("Mul", values, 1 / scales), weight * scales, bias)


def _by_subword(graph: Graph, values: str, layer: nn.Linear) -> str:
    """The layer after GELU, with a range for each subword, as a few of those run large there."""
    peak = graph.add("Max", graph.add("ReduceMax", values, axes=[-1]), _GELU_LEAST_PEAK)
    step, zero = graph.add("Div", peak, 255.0 - _GELU_ZERO), np.uint8(_GELU_ZERO)
    inputs = graph.add("QuantizeLinear", graph.add("Div", values, step), 1.0, zero)
    levels, steps = _quantised(layer.weight, _LARGEST_WEIGHT)
    product = graph.add("MatMulIntegerToFloat", inputs, levels.T, 1.0, steps, zero, domain=RUNTIME)
    return graph.add("Add", graph.add("Mul", product, step), layer.bias)


def _quantised(weight: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """`weight` [rows, columns] as int8 levels from `-largest` to `largest`, and each row's step."""
    steps = weight.abs().amax(dim=1).clamp(min=_TINY) / largest
    return (weight / steps[:, None]).round().to(torch.int8), steps


def _input_peaks(encoder: Bert, samples: Iterable[list[int]]) -> dict[nn.Module, Tensor]:
    """For each linear layer, the largest magnitude [inputs] that each of its channels is given."""
    peaks: dict[nn.Module, Tensor] = {}

    def record(layer: nn.Module, arguments: tuple[Tensor]) -> None:
        peak = arguments[0].abs().amax(dim=(0, 1))
        peaks[layer] = torch.maximum(peak, peaks.get(layer, peak))

    layers = (module for module in encoder.modules() if isinstance(module, nn.Linear))
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    for ids in samples:
        encoder(torch.tensor([ids]))
    for hook in hooks:
        hook.remove()
    return peaks
