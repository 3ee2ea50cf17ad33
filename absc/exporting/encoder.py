"""A BERT or RoBERTa as an ONNX graph with int8 weights, which reads one passage at a time.

Activations are quantised as they come, by their own range. With one passage in each call, no other
text can move that range, and there is no padding to compute. ONNX Runtime's own optimiser and
quantiser give a slower and less exact graph, as `benchmarks/export_encoder.py` shows.
"""

import json
from collections.abc import Iterable, Mapping

import onnx
import torch
from torch import Tensor, nn

from trees.encoder.bert import ROBERTA_FAMILY, Bert, BertLayer

# Processors without VNNI sum pairs of products in 16 bits, which weights of 8 bits would overflow.
_LARGEST_WEIGHT = 63
_LARGEST_EMBEDDING = 127
_TINY = 1e-6
# In ONNX's text format. GELU is never below -0.17, and with a step of at least 2/235, the 20 levels
# below zero reach that.
_GRAPH = """
<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
encoder (int64[1, subwords] ids) => (float[1, subwords, {width}] states)
<int64[1] start = {{0}}, float one = {{1}}, uint8 zero = {{20}}, float top = {{235}},
 float least = {{2}}>
{{
    levels = Gather(words_levels, ids)
    rounded = Cast <to = 1> (levels)
    steps = Gather(words_steps, ids)
    words = Mul(rounded, steps)
    length = Shape <start = 1> (ids)
    places = Slice(positions, start, length)
    embedded = Add(words, places)
    states0 = {norm} (embedded, norm_weight, norm_bias)
    {layers}
    states = Identity(states{depth})
}}
"""
# A few subwords run large after GELU, so there each has its own range.
_LAYER = """
    smooth{n} = Mul(states{n}, packed{n}_scales)
    packed{n} = com.microsoft.DynamicQuantizeMatMul(
        smooth{n}, packed{n}_levels, packed{n}_steps, "", packed{n}_bias)
    queries{n}, keys{n}, values{n} = Split <axis = 2> (packed{n})
    context{n} = com.microsoft.MultiHeadAttention <num_heads = {heads}> (
        queries{n}, keys{n}, values{n})
    mixed{n} = com.microsoft.DynamicQuantizeMatMul(
        context{n}, mixed{n}_levels, mixed{n}_steps, "", mixed{n}_bias)
    sum{n} = Add(mixed{n}, states{n})
    middle{n} = {norm} (sum{n}, middle{n}_weight, middle{n}_bias)

    even{n} = Mul(middle{n}, inner{n}_scales)
    inner{n} = com.microsoft.DynamicQuantizeMatMul(
        even{n}, inner{n}_levels, inner{n}_steps, "", inner{n}_bias)
    active{n} = com.microsoft.Gelu(inner{n})
    peak{n} = ReduceMax <axes = [-1]> (active{n})
    range{n} = Max(peak{n}, least)
    step{n} = Div(range{n}, top)
    scaled{n} = Div(active{n}, step{n})
    bytes{n} = QuantizeLinear(scaled{n}, one, zero)
    product{n} = com.microsoft.MatMulIntegerToFloat(
        bytes{n}, outer{n}_levels, one, outer{n}_steps, zero)
    unscaled{n} = Mul(product{n}, step{n})
    outer{n} = Add(unscaled{n}, outer{n}_bias)
    total{n} = Add(outer{n}, middle{n})
    states{next} = {norm} (total{n}, last{n}_weight, last{n}_bias)
"""
Weights = dict[str, Tensor]


def encoder_graph(
    encoder: Bert, length: int, samples: Iterable[list[int]], special_tokens: Mapping[str, str]
) -> bytes:
    """The graph from `ids` [1, subwords] to `states` [1, subwords, width].

    Args:
        encoder: in float32 on the CPU, with GELU.
        length: the most subwords in one input, special tokens included.
        samples: the ids of some ordinary inputs, which show the channels that run large.
        special_tokens: those of its tokenizer, by role.
    """
    config, embeddings, peaks = encoder.config, encoder.embeddings, _input_peaks(encoder, samples)
    first = config.pad_token_id + 1 if config.model_type in ROBERTA_FAMILY else 0
    positions = embeddings.positions.weight[first : first + length] + embeddings.segments.weight[0]
    levels, steps = _quantised(embeddings.words.weight, _LARGEST_EMBEDDING)
    weights = {"words_levels": levels, "words_steps": steps[:, None], "positions": positions}
    weights |= _norm("norm", embeddings.norm)
    norm, layers = f"LayerNormalization <epsilon = {config.layer_norm_eps:e}>", ""
    for n, layer in enumerate(encoder.layers):
        assert isinstance(layer, BertLayer)
        layers += _LAYER.format(n=n, next=n + 1, norm=norm, heads=layer.heads)
        weights |= _linear(f"packed{n}", [layer.query, layer.key, layer.value], peaks[layer.query])
        weights |= _linear(f"mixed{n}", [layer.attention_output])
        weights |= _linear(f"inner{n}", [layer.intermediate], peaks[layer.intermediate])
        weights |= _linear(f"outer{n}", [layer.output])
        weights |= _norm(f"middle{n}", layer.attention_norm) | _norm(f"last{n}", layer.output_norm)
    model = onnx.parser.parse_model(
        _GRAPH.format(layers=layers, depth=len(encoder.layers), width=config.hidden_size, norm=norm)
    )
    # With these and its weights' names, `models/start.py` can restore the encoder.
    settings = {"config": config.to_json_string(), "special_tokens": json.dumps(special_tokens)}
    onnx.helper.set_model_props(model, settings)
    for name, weight in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight.numpy(), name))
    return model.SerializeToString()


def _norm(name: str, norm: nn.LayerNorm) -> Weights:
    return {f"{name}_weight": norm.weight, f"{name}_bias": norm.bias}


def _linear(name: str, layers: list[nn.Linear], peaks: Tensor | None = None) -> Weights:
    """The weights of `layers` side by side, in int8.

    After a layer norm, a few channels have `peaks` many times those of the rest, and would take up
    the whole range. As in SmoothQuant, each is scaled down, and its weights are scaled up to match.
    """
    weight = torch.cat([layer.weight for layer in layers])
    weights = {f"{name}_bias": torch.cat([layer.bias for layer in layers])}
    if peaks is not None:
        scales = (peaks.clamp(min=_TINY) / weight.abs().amax(dim=0).clamp(min=_TINY)).sqrt()
        weight, weights[f"{name}_scales"] = weight * scales, 1 / scales
    levels, steps = _quantised(weight, _LARGEST_WEIGHT)
    return weights | {f"{name}_levels": levels.T, f"{name}_steps": steps}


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
