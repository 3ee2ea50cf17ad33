"""The `impact` settings, and the cached impact source that they describe."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import model_validator

import trees
from absc.config import paths
from absc.config.component import Count, Role
from absc.config.encoders import EncoderSettings, encoder_location
from absc.config.settings import Settings
from trees.encoder.precision import FULL_PRECISION, PRECISIONS
from trees.errors import require_choice
from trees.impact.methods import METHODS
from trees.impact.metrics import METRICS

if TYPE_CHECKING:
    from trees.impact.cache import CachedImpact
    from trees.impact.readout import Reading

Layers = Literal["all"] | list[int] | None


class ImpactSettings(EncoderSettings):
    """All but `shipped` are arguments of `trees.PerturbedMasking`."""

    method: str = "exact"
    layer: int = -1
    metric: str = "dist"
    refine: int = 0
    precision: Annotated[str, Role.ADDED] = FULL_PRECISION
    random_weights: bool = False
    seed: int = 0
    device: Annotated[str, Role.MACHINE] = "auto"
    memory_mb: Annotated[Count | None, Role.MACHINE] = None
    shipped: Annotated[bool, Role.MACHINE] = True

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        require_choice("impact.method", self.method, METHODS)
        require_choice("impact.metric", self.metric, METRICS)
        require_choice("impact.precision", self.precision, PRECISIONS)
        return self

    def caveats(self) -> list[str]:
        return list(filter(None, [METHODS[self.method].caveat, PRECISIONS[self.precision].caveat]))

    def marks(self) -> list[str]:
        marks = (
            METHODS[self.method].mark,
            METRICS[self.metric].mark,
            PRECISIONS[self.precision].mark,
        )
        return [*filter(None, marks), *["random_weights"] * self.random_weights]

    def build(self, spans: bool = False) -> "CachedImpact":
        arguments = {**self.model_dump(exclude={"shipped"}), "model": encoder_location(self.model)}
        masking = trees.PerturbedMasking(**arguments)
        shipped = paths.BUNDLED / "impact" if self.shipped else None
        return trees.CachedImpact(masking, paths.cache_dir() / "impact", shipped, spans)


def build_impact(settings: Settings, spans: bool = False) -> "CachedImpact":
    return ImpactSettings.read(settings, "impact").build(spans)


def layer_readings(impact: "CachedImpact", layers: Layers) -> list["Reading"]:
    """The readings that a `layers` setting asks for."""
    numbers = range(1, impact.masking.depth + 1) if layers == "all" else layers or []
    return [impact.masking.reading_at(layer, impact.reading.metric) for layer in numbers]
