"""The matrix products, where nearly all the time goes."""

import timeit
from collections.abc import Callable
from functools import cache, partial
from statistics import median

import torch
from torch import Tensor
from torch.nn import functional

Linear = Callable[[Tensor], Tensor]  # float32 [..., inputs] -> float32 [..., outputs]
Kernel = Callable[[Tensor, Tensor], Linear]  # From a weight [outputs, inputs] and a bias.

_TYPICAL_ROWS = 768


def portable(weight: Tensor, bias: Tensor) -> Linear:
    return partial(functional.linear, weight=weight, bias=bias)


def packed(weight: Tensor, bias: Tensor) -> Linear:
    """oneDNN, on weights that are laid out once."""
    laid_out = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    return lambda states: torch.ops.mkldnn._linear_pointwise(
        states.contiguous(), laid_out, bias, "none", [], ""
    )


def choose(device: torch.device) -> Kernel:
    return _best_on_this_cpu() if device.type == "cpu" else portable


def best_rate(kernel: Kernel, rows: int = _TYPICAL_ROWS, repeats: int = 4) -> float:
    """Floating-point operations a second, on the widest product of a base-sized encoder."""
    inputs, outputs = 768, 3072
    linear = kernel(torch.ones(outputs, inputs), torch.ones(outputs))
    seconds = timeit.repeat(partial(linear, torch.ones(rows, inputs)), number=1, repeat=repeats)
    return 2 * rows * inputs * outputs / min(seconds)


@cache
def _best_on_this_cpu() -> Kernel:
    """Processors rank the two float32 kernels differently, so time them."""
    # Freeing one large block makes glibc keep freed activations, not fault them in at each layer.
    torch.empty(2**25 - 2**16, dtype=torch.uint8)
    try:
        # In turn, so that a busy moment cannot fall on one of them alone.
        gains = [best_rate(packed, repeats=2) / best_rate(portable, repeats=2) for _ in range(3)]
    except (AttributeError, RuntimeError):  # A build without oneDNN's private operators.
        return portable
    return packed if median(gains) > 1.1 else portable
