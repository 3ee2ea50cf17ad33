"""An optimised BERT or RoBERTa layer, in steps, so that only the needed rows are computed."""

import torch
from torch import Tensor
from torch.nn import functional

from trees.encoder import int8
from trees.encoder.bert import BertLayer
from trees.encoder.kernels import Kernel, Linear


class Layer:
    """A transformer layer whose steps can be run apart.

    Args:
        layer: The plain layer, which has the weights.
        kernel: The implementation of its linear layers.
        dtype: The type that those run in. All else is in float32.
    """

    def __init__(self, layer: BertLayer, kernel: Kernel, dtype: torch.dtype) -> None:
        self.heads = layer.heads
        scale = (layer.query.out_features // self.heads) ** -0.5
        weight = torch.cat([layer.query.weight * scale, layer.key.weight, layer.value.weight])
        bias = torch.cat([layer.query.bias * scale, layer.key.bias, layer.value.bias])
        self._weights = weight.unflatten(0, (3, self.heads, -1))
        self._biases = bias.view(3, self.heads, 1, -1)
        self._activation = layer.activation
        linears = layer.attention_output, layer.intermediate, layer.output
        self._affine = [(weight, bias), *((linear.weight, linear.bias) for linear in linears)]
        project, output, up, down = (kernel(w.to(dtype), b.to(dtype)) for w, b in self._affine)
        self._project, self._attention_output = _chain(dtype, project), _chain(dtype, output)
        self._feed_forward = _chain(dtype, up, self._activation, down)
        self._attention_norm, self._output_norm = layer.attention_norm, layer.output_norm

    def quantise(self, sample: Tensor, activation: str) -> Tensor:
        """Switch to 8-bit linear layers.

        Args:
            sample: Typical inputs for calibration, [batch, length, width].
            activation: transformers' name for the activation.

        Returns:
            The sample's output from before the switch, which is the next layer's sample.
        """
        context = self._context(self.project(sample)).flatten(0, 1)
        states = sample.flatten(0, 1)
        attended = self._add_context(states, context)
        project, output, up, down = self._affine
        neurons = self._activation(functional.linear(attended, *up))
        self._project, self._attention_output = (
            int8.linear(*project, states),
            int8.linear(*output, context),
        )
        self._feed_forward = int8.feed_forward(up, activation, down, attended, neurons)
        return self.add_update(attended, functional.linear(neurons, *down)).view_as(sample)

    def project(self, states: Tensor) -> Tensor:
        """Project `states` [batch, length, width] to scaled queries, keys and values.

        The result is [3, batch, heads, length, size].
        """
        return self._project(states).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def attend(self, states: Tensor, projected: Tensor | None = None) -> Tensor:
        """The first half of the layer, [batch, length, width], given `project(states)` if known."""
        projected = self.project(states) if projected is None else projected
        return self._add_context(states, self._context(projected))

    def feed_forward(self, attended: Tensor) -> Tensor:
        """The update that the second half makes, [..., width]. It is two thirds of the work."""
        return self._feed_forward(attended)

    def add_update(self, attended: Tensor, update: Tensor) -> Tensor:
        """The layer's output, [..., width]. It overwrites `update`."""
        return self._output_norm(update.add_(attended))

    def finish(self, states: Tensor, context: Tensor) -> Tensor:
        """All that follows attention. Both arguments and the result are [..., width]."""
        attended = self._add_context(states, context)
        return self.add_update(attended, self.feed_forward(attended))

    def forward(self, states: Tensor, projected: Tensor | None = None) -> Tensor:
        """Run the whole layer on `states` [batch, length, width], given its projection if known."""
        attended = self.attend(states, projected)
        return self.add_update(attended, self.feed_forward(attended))

    def forward_at(self, states: Tensor, selected: Tensor) -> Tensor:
        """`forward(states)[selected]` for a mask [batch, length], as [selected rows, width].

        With few queries it is cheaper to move the key and value matrices to the query's side,
        since q·(Wx) = (Wᵀq)·x. No other position is then multiplied by any weight.
        """
        query_weight, key_weight, value_weight = self._weights  # Each [heads, size, width].
        query_bias, _, value_bias = self._biases  # A key bias cannot change a softmax.
        rows = states[selected]
        folded = (rows @ query_weight.mT + query_bias) @ key_weight  # [heads, rows, width]

        sequence, slot = selected.nonzero()[:, 0], (selected.cumsum(1) - 1)[selected]
        padded = states.new_zeros(len(states), int(slot.max()) + 1, self.heads, states.shape[-1])
        padded[sequence, slot] = folded.transpose(0, 1)
        mixed = (padded.flatten(1, 2) @ states.mT).softmax(-1) @ states
        mixed = mixed.view_as(padded)[sequence, slot].transpose(0, 1)  # [heads, rows, width]
        return self.finish(rows, (mixed @ value_weight.mT + value_bias).transpose(0, 1).flatten(1))

    def _context(self, projected: Tensor) -> Tensor:
        queries, keys, values = projected
        context = functional.scaled_dot_product_attention(queries, keys, values, scale=1.0)
        return context.transpose(1, 2).flatten(2)

    def _add_context(self, states: Tensor, context: Tensor) -> Tensor:
        return self._attention_norm(self._attention_output(context).add_(states))


def _chain(dtype: torch.dtype, *steps: Linear) -> Linear:
    """From float32 to float32, and in `dtype` between."""

    def forward(states: Tensor) -> Tensor:
        states = states.to(dtype)
        for step in steps:
            states = step(states)
        return states.float()

    return forward
