"""Adam or AdamW, with an optional linear warm-up and fall."""

from collections.abc import Mapping
from typing import Any

import pytorch_lightning as pl
import torch
from torch import nn

from absc.fitting.settings import OptimizerSettings


def build_optimizer(
    module: pl.LightningModule, settings: OptimizerSettings, own_rates: Mapping[nn.Parameter, float]
) -> Any:
    """What `configure_optimizers` returns."""
    is_decoupled = settings.optimizer == "adamw"
    groups: dict[tuple[bool, float], list[nn.Parameter]] = {}
    for weight in module.parameters():
        is_exempt = is_decoupled and weight.dim() == 1  # As in BERT, biases and norms do not decay.
        rate = own_rates.get(weight, settings.learning_rate)
        groups.setdefault((is_exempt, rate), []).append(weight)
    optimizer = torch.optim.Adam(
        [
            {"params": weights, "lr": rate, "weight_decay": settings.weight_decay * (not is_exempt)}
            for (is_exempt, rate), weights in sorted(groups.items())
        ],
        decoupled_weight_decay=is_decoupled,
        # A fused step unscales float16's gradients itself, too late for clipping.
        fused=module.trainer.precision != "16-mixed",
    )
    if settings.warmup is None:
        return optimizer
    from transformers import get_linear_schedule_with_warmup

    steps = int(module.trainer.estimated_stepping_batches)
    schedule = get_linear_schedule_with_warmup(optimizer, int(settings.warmup * steps), steps)
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
