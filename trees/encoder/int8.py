"""8-bit linear layers through oneDNN, with scales that are fixed once, on a sample of inputs.

Fixed scales make each row's result independent of the other rows, and let oneDNN fuse the
activation and its quantising into the product before them. Stored matrices depend on every
constant here, and on the sample.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from trees.encoder.kernels import TYPICAL_ROWS, Linear
from trees.errors import InputError

SAMPLE_TEXT = """
The waiter brought our soup late , but it was hot and nobody complained .
In 1987 , the council approved a $ 4.5 million plan to rebuild the harbour bridge .
Why does my laptop 's battery die after only two hours ?
" We have never seen anything like it , " said one of the farmers on Tuesday .
Cells that lack this protein divide slowly ( see Table 3 ) and rarely survive .
omg best tacos ever !!! cant wait to go back lol
She walked north from Lisbon , crossed the river , and did n't look back .
Great screen , flimsy keyboard ; I would return it if I could
Das Essen war gut , mais le service était trop lent .
"""
_MAX_BYTE = 255  # Inputs are unsigned bytes.
# Without VNNI, two byte products are summed in 16 bits, and 2 * 255 * 64 is the most that fits.
# The same bound on every CPU gives the same matrices on every CPU.
_MAX_WEIGHT = 64
_SMOOTHING = 0.7  # At 1 each input channel fills its byte, and at 0 the weights keep their shape.
_OUTLIER_SHARE = 1 / 192  # Of the feed-forward neurons, those that get scales of their own.
_MIN_ACTIVATION = -0.17  # GELU's minimum.
_EPSILON = 1e-12
# transformers' name for an activation -> oneDNN's name and algorithm.
_ACTIVATIONS = {"gelu": ("gelu", "none"), "gelu_new": ("gelu", "tanh"), "relu": ("relu", "")}


class _Quantisation(NamedTuple):
    """The scales of an input. A byte q stands for `step * (q - zero)`. Each is [channels]."""

    step: Tensor
    zero: Tensor
    mean: Tensor  # Of the sample.

    def quantiser(self) -> Linear:
        gain, offset = 1 / self.step, self.zero + 0.5
        # Only these two conversions are vectorised.
        return lambda states: (
            torch.addcmul(offset, states, gain).clamp_(0, _MAX_BYTE).int().byte().contiguous()
        )


class _QuantisedLinear:
    """A linear layer on bytes [..., inputs], whose weight [outputs, inputs] has a scale per row."""

    def __init__(self, weight: Tensor, bias: Tensor | float, scales: _Quantisation) -> None:
        levels = weight * scales.step
        self._weight_scales = levels.abs().amax(dim=1).clamp_(min=_EPSILON) / _MAX_WEIGHT
        levels.div_(self._weight_scales[:, None]).round_()
        # The mean input gets its true output, so rounding the weights harms only what varies.
        mean_output = self._weight_scales * (levels @ (scales.mean / scales.step + scales.zero))
        self._bias = bias + weight @ scales.mean - mean_output
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        shape = [TYPICAL_ROWS, weight.shape[1]]
        self._packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), shape)

    def __call__(
        self,
        inputs: Tensor,
        activation: tuple[str, str] = ("none", ""),
        onto: tuple[float, int] | None = None,
    ) -> Tensor:
        """Compute [..., outputs], in float32 or as bytes with the step and zero of `onto`."""
        output = (1.0, 0, torch.float32) if onto is None else (*onto, None)
        return torch.ops.onednn.qlinear_pointwise(
            inputs, 1.0, 0, self._packed, self._weight_scales, self._zeros, self._bias,
            *output, activation[0], [], activation[1],
        )  # fmt: skip


def require_support(activation: object) -> None:
    """Raise `InputError` unless PyTorch has oneDNN, and oneDNN can fuse the named `activation`."""
    if not torch.backends.mkldnn.is_available():
        raise InputError("impact.precision=int8 needs oneDNN, which this build of PyTorch lacks.")
    if activation not in _ACTIVATIONS:
        raise InputError(
            f"impact.precision=int8 needs an encoder whose activation is one of "
            f"{', '.join(_ACTIVATIONS)}; got {activation!r}."
        )


def linear(weight: Tensor, bias: Tensor, sample: Tensor) -> Linear:
    """Quantise a linear layer.

    Args:
        weight: Its weight, [outputs, inputs].
        bias: Its bias, [outputs].
        sample: Typical inputs for calibration, [rows, inputs].

    Returns:
        The layer, as a function from float32 to float32.
    """
    scales = _smoothed_quantisation(weight, sample)
    quantise, product = scales.quantiser(), _QuantisedLinear(weight, bias, scales)
    return lambda states: product(quantise(states))


def feed_forward(
    up: tuple[Tensor, Tensor],
    activation: str,
    down: tuple[Tensor, Tensor],
    sample: Tensor,
    neurons: Tensor,
) -> Linear:
    """Quantise a feed-forward block, so that its activations are bytes and never float32.

    The fused activation has one scale for all neurons, which a few outliers would ruin. Those go
    through small layers of their own.

    Args:
        up: The weight [neurons, width] and the bias of the first layer.
        activation: transformers' name for the activation.
        down: The weight [width, neurons] and the bias of the second layer.
        sample: Typical inputs for calibration, [rows, width].
        neurons: The sample's activations, [rows, neurons].

    Returns:
        The block, as a function from float32 to float32.
    """
    peaks, order = neurons.amax(dim=0).sort(descending=True, stable=True)
    count = math.ceil(_OUTLIER_SHARE * len(order))
    outlier, regular = order[:count], order[count:]
    steps = (peaks[: count + 1].clamp(min=1) - _MIN_ACTIVATION) / _MAX_BYTE
    zeros = (-_MIN_ACTIVATION / steps).round()  # Most neurons are silent, so 0 must be exact.
    shared = float(steps[-1]), int(zeros[-1])

    scales = _smoothed_quantisation(up[0], sample)
    outlier_scales = _Quantisation(steps[:-1], zeros[:-1], neurons[:, outlier].mean(dim=0))
    regular_scales = _Quantisation(steps[-1], zeros[-1], neurons[:, regular].mean(dim=0))
    quantise, quantise_outlier = scales.quantiser(), outlier_scales.quantiser()
    to_outlier, to_regular = (
        _QuantisedLinear(up[0][rows], up[1][rows], scales) for rows in (outlier, regular)
    )
    from_outlier = _QuantisedLinear(down[0][:, outlier], 0.0, outlier_scales)
    from_regular = _QuantisedLinear(down[0][:, regular], down[1], regular_scales)
    fused = _ACTIVATIONS[activation]

    def forward(states: Tensor) -> Tensor:
        inputs = quantise(states)
        update = from_regular(to_regular(inputs, fused, onto=shared))
        return update.add_(from_outlier(quantise_outlier(to_outlier(inputs, fused))))

    return forward


def _smoothed_quantisation(weight: Tensor, sample: Tensor) -> _Quantisation:
    """Centre each channel, and move part of its scale into the weights, as SmoothQuant does."""
    low, high = sample.aminmax(dim=0)
    ranges = high - low
    ranges = ranges.clamp(min=max(float(ranges.median()), _EPSILON))  # The sample is small.
    sizes = weight.square().mean(dim=0).sqrt()
    sizes = sizes.clamp(min=max(float(sizes.median()) / 100, _EPSILON))
    shape = ranges**_SMOOTHING / sizes ** (1 - _SMOOTHING)
    step = shape * (ranges / shape).max() / _MAX_BYTE
    return _Quantisation(step, (_MAX_BYTE - (low + high) / step) / 2, sample.mean(dim=0))
