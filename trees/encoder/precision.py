"""Which number formats a device is quick at."""

import torch


def gains_from_bfloat16(device: torch.device | str) -> bool:
    """Whether the device has bfloat16 instructions. Without them, float32 is much faster."""
    device = torch.device(device)
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and _cpu_has("avx512_bf16", "amx_bf16", "bf16")


def _cpu_has(*instructions: str) -> bool:
    return any(map(torch.cpu.get_capabilities().get, instructions))
