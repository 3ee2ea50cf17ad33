"""The number formats of the encoder's linear layers, and which devices are fast in each.

Settings read this table, so torch is imported only when it is needed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


def gains_from_bfloat16(device: "torch.device | str") -> bool:
    """Whether the device has bfloat16 instructions. Without them, float32 is faster."""
    import torch

    device = torch.device(device)
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    # Apple's processors have the instructions, but torch uses them only through oneDNN.
    has_kernels = device.type == "cpu" and torch.backends.mkldnn.is_available()
    return has_kernels and _cpu_has("avx512_bf16", "amx_bf16", "bf16")


def _gains_from_int8(device: "torch.device") -> bool:
    return device.type == "cpu" and _cpu_has("avx2")


def _cpu_has(*instructions: str) -> bool:
    import torch

    return any(map(torch.cpu.get_capabilities().get, instructions))


@dataclass(frozen=True)
class Precision:
    """A value of `impact.precision`.

    Attributes:
        gains: Tells whether it is faster than float32 on a device.
        drawback: The warning that is given where it is not.
        dtype: torch's name for the type of the floating-point linear layers.
        quantised: Whether 8-bit layers then replace those. They run on the CPU alone.
        caveat: What must be said beside scores that rest on it.
        mark: What a report adds to the name of the trees.
    """

    gains: Callable[["torch.device"], bool] = lambda _: False
    drawback: str | None = None
    dtype: str = "float32"
    quantised: bool = False
    caveat: str | None = None
    mark: str | None = None


FULL_PRECISION = "float32"
PRECISIONS = {
    FULL_PRECISION: Precision(),
    "bfloat16": Precision(
        gains_from_bfloat16,
        "torch has no bfloat16 instructions on this processor, so impact.precision=bfloat16 will "
        "be slower than float32.",
        dtype="bfloat16",
        caveat="impact.precision=bfloat16: the impact comes from rounded products",
        mark="bfloat16",
    ),
    "int8": Precision(
        _gains_from_int8,
        "impact.precision=int8 never uses a GPU, and is made for x86 CPUs with AVX2 or later. "
        "Here it may be slower than float32.",
        quantised=True,
        caveat="impact.precision=int8: the impact comes from 8-bit products",
        mark="int8",
    ),
}
