"""Kernels for the floating-point linear layers, where nearly all the time goes."""

import timeit
from collections.abc import Callable
from functools import cache, partial
from statistics import median

import torch
from torch import Tensor
from torch.nn import functional

from trees.encoder.precision import gains_from_bfloat16

Linear = Callable[[Tensor], Tensor]  # [..., inputs] -> [..., outputs]
Kernel = Callable[[Tensor, Tensor], Linear]  # From a weight [outputs, inputs] and a bias.

TYPICAL_ROWS = 768


def portable(weight: Tensor, bias: Tensor) -> Linear:
    """PyTorch's own linear layer, which runs on any device."""
    return partial(functional.linear, weight=weight, bias=bias)


def packed(weight: Tensor, bias: Tensor) -> Linear:
    """oneDNN's linear layer, on a weight that is reordered once."""
    reordered = torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS)
    return lambda states: torch.ops.mkldnn._linear_pointwise(
        states.contiguous(), reordered, bias, "none", [], ""
    )


def emulated(weight: Tensor, bias: Tensor) -> Linear:
    """A bfloat16 layer in float32 instructions, many times as fast as PyTorch's own fallback."""
    return lambda states: functional.linear(states.float(), weight.float(), bias.float()).bfloat16()


def choose(device: torch.device, dtype: torch.dtype) -> Kernel:
    """Choose the fastest kernel.

    Args:
        device: Where the layers run.
        dtype: The type of their weights and inputs.

    Returns:
        A function from a weight and a bias to a linear layer.
    """
    if dtype == torch.bfloat16 and not gains_from_bfloat16(device):
        return emulated
    return _best_on_this_cpu(dtype) if device.type == "cpu" else portable


@cache
def _best_on_this_cpu(dtype: torch.dtype) -> Kernel:
    """Processors rank the two kernels differently, so time them."""
    try:
        # In turn, so that a busy moment cannot fall on one of them alone.
        gains = [_seconds(portable, dtype) / _seconds(packed, dtype) for _ in range(3)]
    except (AttributeError, RuntimeError):  # A build without oneDNN's private operators.
        return portable
    return packed if median(gains) > 1.1 else portable


def _seconds(kernel: Kernel, dtype: torch.dtype) -> float:
    """The time of a square product of a base-sized encoder. Every start pays for this."""
    ones = partial(torch.ones, dtype=dtype)
    linear = kernel(ones(768, 768), ones(768))
    return min(timeit.repeat(partial(linear, ones(TYPICAL_ROWS, 768)), number=1, repeat=2))
