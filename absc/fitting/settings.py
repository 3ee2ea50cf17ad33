"""The `fit` and `trainer` settings."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict

from absc.config.component import Component, Count, Role, Share


class OptimizerSettings(Component):
    batch_size: Count
    optimizer: Literal["adam", "adamw"]
    learning_rate: Share
    weight_decay: Share
    warmup: Share | None


class FitSettings(OptimizerSettings):
    patience: Count
    average_decay: Share
    score_every: Count | None


class TrainerSettings(Component):
    """Arguments of Lightning's Trainer, which checks the rest."""

    model_config = ConfigDict(extra="allow")
    max_epochs: Count
    accelerator: Annotated[str, Role.MACHINE] = "auto"
    devices: Annotated[Any, Role.MACHINE] = 1
    enable_progress_bar: Annotated[bool | None, Role.MACHINE] = None
