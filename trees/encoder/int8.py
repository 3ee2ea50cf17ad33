"""8-bit products through oneDNN, with scales that are fixed once, on a sample of inputs.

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
_TOP = 255  # Inputs are unsigned bytes.
# Without VNNI, two byte products are summed in 16 bits, and 2 * 255 * 64 is the most that fits.
# The same bound on every CPU gives the same matrices on every CPU.
_WEIGHT_TOP = 64
_SMOOTHING = 0.7  # At 1 each input channel fills its byte, and at 0 the weights keep their shape.
_LOUD_SHARE = 1 / 192  # Of the feed-forward neurons, those that get scales of their own.
_LEAST_ACTIVATION = -0.17  # GELU's minimum.
_TINY = 1e-12
# transformers' name for an activation -> oneDNN's name and algorithm.
_ACTIVATIONS = {"gelu": ("gelu", "none"), "gelu_new": ("gelu", "tanh"), "relu": ("relu", "")}


class _Grid(NamedTuple):
    """A byte q of an input channel stands for `step * (q - zero)`. All three are [channels]."""

    step: Tensor
    zero: Tensor
    mean: Tensor  # Of the sample.

    def quantiser(self) -> Linear:
        gain, offset = 1 / self.step, self.zero + 0.5
        # Only these two conversions are vectorised.
        return lambda states: (
            torch.addcmul(offset, states, gain).clamp_(0, _TOP).int().byte().contiguous()
        )


class _Product:
    """Bytes on `grid` [..., inputs] times a weight [outputs, inputs] with a scale for each row."""

    def __init__(self, weight: Tensor, bias: Tensor | float, grid: _Grid) -> None:
        levels = weight * grid.step
        self._scales = levels.abs().amax(dim=1).clamp_(min=_TINY) / _WEIGHT_TOP
        levels.div_(self._scales[:, None]).round_()
        # The mean input gets its true output, so rounding the weights harms only what varies.
        mean_output = self._scales * (levels @ (grid.mean / grid.step + grid.zero))
        self._bias = bias + weight @ grid.mean - mean_output
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        shape = [TYPICAL_ROWS, weight.shape[1]]
        self._packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), shape)

    def __call__(
        self,
        inputs: Tensor,
        activation: tuple[str, str] = ("none", ""),
        onto: tuple[float, int] | None = None,
    ) -> Tensor:
        """[..., outputs]: in float32, or as bytes with the step and zero of `onto`."""
        output = (1.0, 0, torch.float32) if onto is None else (*onto, None)
        return torch.ops.onednn.qlinear_pointwise(
            inputs, 1.0, 0, self._packed, self._scales, self._zeros, self._bias,
            *output, activation[0], [], activation[1],
        )  # fmt: skip


def require_support(activation: object) -> None:
    if not torch.backends.mkldnn.is_available():
        raise InputError("impact.precision=int8 needs oneDNN, which this build of PyTorch lacks.")
    if activation not in _ACTIVATIONS:
        raise InputError(
            f"impact.precision=int8 needs an encoder whose activation is one of "
            f"{', '.join(_ACTIVATIONS)}; got {activation!r}."
        )


def linear(weight: Tensor, bias: Tensor, sample: Tensor) -> Linear:
    """From float32 to float32, for inputs like `sample` [rows, inputs]."""
    grid = _smoothed_grid(weight, sample)
    quantise, product = grid.quantiser(), _Product(weight, bias, grid)
    return lambda states: product(quantise(states))


def feed_forward(
    widen: tuple[Tensor, Tensor],
    activation: str,
    narrow: tuple[Tensor, Tensor],
    sample: Tensor,
    neurons: Tensor,
) -> Linear:
    """Two products, each a weight and a bias, with bytes and no float32 between them.

    `sample` [rows, width] are typical inputs, and `neurons` [rows, wide] their activations. The
    fused activation has one scale for all neurons, which a few loud ones would ruin. Those take
    a narrow path of their own.
    """
    peaks, order = neurons.amax(dim=0).sort(descending=True, stable=True)
    count = math.ceil(_LOUD_SHARE * len(order))
    loud, calm = order[:count], order[count:]
    steps = (peaks[: count + 1].clamp(min=1) - _LEAST_ACTIVATION) / _TOP
    zeros = (-_LEAST_ACTIVATION / steps).round()  # Most neurons are silent, so 0 must be exact.
    shared = float(steps[-1]), int(zeros[-1])

    grid = _smoothed_grid(widen[0], sample)
    loud_grid = _Grid(steps[:-1], zeros[:-1], neurons[:, loud].mean(dim=0))
    calm_grid = _Grid(steps[-1], zeros[-1], neurons[:, calm].mean(dim=0))
    quantise, quantise_loud = grid.quantiser(), loud_grid.quantiser()
    to_loud, to_calm = (_Product(widen[0][rows], widen[1][rows], grid) for rows in (loud, calm))
    from_loud = _Product(narrow[0][:, loud], 0.0, loud_grid)
    from_calm = _Product(narrow[0][:, calm], narrow[1], calm_grid)
    fused = _ACTIVATIONS[activation]

    def forward(states: Tensor) -> Tensor:
        inputs = quantise(states)
        update = from_calm(to_calm(inputs, fused, onto=shared))
        return update.add_(from_loud(quantise_loud(to_loud(inputs, fused))))

    return forward


def _smoothed_grid(weight: Tensor, sample: Tensor) -> _Grid:
    """Centre each channel, and move part of its scale into the weights, as SmoothQuant does."""
    low, high = sample.aminmax(dim=0)
    ranges = high - low
    ranges = ranges.clamp(min=max(float(ranges.median()), _TINY))  # The sample is small.
    sizes = weight.square().mean(dim=0).sqrt()
    sizes = sizes.clamp(min=max(float(sizes.median()) / 100, _TINY))
    shape = ranges**_SMOOTHING / sizes ** (1 - _SMOOTHING)
    step = shape * (ranges / shape).max() / _TOP
    return _Grid(step, (_TOP - (low + high) / step) / 2, sample.mean(dim=0))
