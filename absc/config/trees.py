"""The `impact` and `trees` settings, and the tree sources that they build."""

import inspect
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

import trees
from absc import paths
from absc.config.base import Config, Count, Role
from absc.config.encoders import BERT, EncoderConfig, encoder_location, open_encoder
from absc.config.plugins import check_arguments, code_fingerprint, import_target, is_outside
from trees.encoder.precision import PRECISIONS
from trees.errors import InputError
from trees.impact.methods import METHODS
from trees.impact.metrics import METRICS
from trees.io.storage import digest
from trees.providers.graphs import Ensemble
from trees.tree import AspectTreeProvider, TreeProvider

if TYPE_CHECKING:
    from trees.encoder.checkpoint import Checkpoint
    from trees.impact.cache import CachedImpact
    from trees.impact.readout import Reading

Layers = Literal["all"] | list[int] | None
_LOCATIONS = {"model", "encoder", "pipeline", "path", "run"}


class ImpactConfig(EncoderConfig):
    """The arguments of `trees.PerturbedMasking`, and whether to use the `shipped` matrices."""

    method: Literal["exact", "fast", "refined"] = "exact"
    layer: int = -1
    metric: Literal["dist", "prob", "logit"] = "dist"
    refine: int = 0
    precision: Literal["float32", "bfloat16", "int8"] = "float32"
    random_weights: bool = False
    seed: int = 0
    device: Annotated[str, Role.MACHINE] = "auto"
    memory_mb: Annotated[Count | None, Role.MACHINE] = None
    shipped: Annotated[bool, Role.MACHINE] = True

    def caveats(self) -> list[str]:
        return list(filter(None, [METHODS[self.method].caveat, PRECISIONS[self.precision].caveat]))

    def tags(self) -> list[str]:
        choices = METHODS[self.method], METRICS[self.metric], PRECISIONS[self.precision]
        tags = [choice.mark for choice in choices if choice.mark]
        return [*tags, "random_weights"] if self.random_weights else tags

    def build(self, spans: bool = False) -> "CachedImpact":
        arguments = {**self.model_dump(exclude={"shipped"}), "model": encoder_location(self.model)}
        masking = trees.PerturbedMasking(**arguments)
        shipped = paths.BUNDLED / "impact" if self.shipped else None
        return trees.CachedImpact(masking, paths.cache_dir() / "impact", shipped, spans)


def layer_readings(impact: "CachedImpact", layers: Layers) -> list["Reading"]:
    """The readings that a `layers` setting asks for."""
    numbers = range(1, impact.masking.depth + 1) if layers == "all" else layers or []
    return [impact.masking.reading_at(layer, impact.reading.metric) for layer in numbers]


class TreeConfig(Config):
    """A tree source's class and its arguments, of which any may be `impact` or another source.

    The class may list arguments in `machine_settings`, which are then no part of a job's identity.
    If it has a `caveat`, that stands beside every score.
    """

    model_config = ConfigDict(extra="allow")
    target: str = Field(alias="_target_")

    @model_validator(mode="after")
    def _read_nested(self) -> Self:
        arguments = self.arguments
        for name, value in arguments.items():
            if isinstance(value, dict) and "_target_" in value:
                arguments[name] = TreeConfig.read(value, f"trees.{name}")
            elif isinstance(value, dict) and name == "impact":
                arguments[name] = ImpactConfig.read(value, name)
        return self

    def ignored(self) -> set[str]:
        return super().ignored() | set(getattr(self.factory, "machine_settings", ()))

    def caveats(self) -> list[str]:
        return list(filter(None, [getattr(self.factory, "caveat", None), *super().caveats()]))

    def tags(self) -> list[str]:
        return [*(self.arguments if self.factory is Ensemble else ()), *super().tags()]

    def encoder_checkpoint(self) -> "Checkpoint | None":
        if self.factory is not trees.AttentionTrees:
            return None
        return open_encoder(self.arguments.get("model", BERT), self.arguments.get("revision"))

    def treebank_settings(self) -> set[str]:
        """The dotted names of the arguments that name a file of parsed text, nested ones too."""
        sources = ((prefix, part) for prefix, part in self.walk() if isinstance(part, TreeConfig))
        return {f"{prefix}path" for prefix, part in sources if part.factory is trees.ConlluTrees}

    def check(self) -> None:
        """Check the arguments against the class, which costs far less than building it."""
        check_arguments(self.factory, "trees", self.arguments)

    def build(self, spans: bool = False) -> Any:
        """The tree source. With `spans`, its impact is between stretches of words."""
        arguments = {
            name: value.build(spans) if isinstance(value, TreeConfig | ImpactConfig) else value
            for name, value in self.arguments.items()
        }
        factory = self.factory
        if not is_outside(factory) and "cache" in inspect.signature(factory).parameters:
            arguments.setdefault("cache", paths.cache_dir())
        if checkpoint := self.encoder_checkpoint():
            arguments["model"] = checkpoint.name  # A run stands for its encoder.
        self.check()
        return factory(**arguments)

    @property
    def factory(self) -> Any:
        return import_target(self.target, "tree provider")

    @property
    def arguments(self) -> dict[str, Any]:
        return self.__pydantic_extra__ or {}

    def _with_role(self, role: Role) -> set[str]:
        return _LOCATIONS if role is Role.LOCATION else set()


def provider_fingerprint(provider: object) -> str | None:
    """What decides the trees beyond the settings: weights, a file, or an outside class's code."""
    if isinstance(provider, Ensemble):
        return digest({name: provider_fingerprint(each) for name, each in provider.sources.items()})
    declared = getattr(provider, "fingerprint", None)
    if not is_outside(type(provider)):
        return declared
    held = getattr(provider, "__dict__", {}).values()
    encoders = [v.masking.checkpoint.fingerprint for v in held if isinstance(v, trees.CachedImpact)]
    return digest([str(declared), code_fingerprint(type(provider)), encoders])


def count_learnt(provider: object, texts: Iterable[str]) -> int:
    """How many of these texts a tree source learnt labels from. Only `trees=opinions` has any."""
    if isinstance(provider, Ensemble):
        texts = list(texts)
        return max(count_learnt(source, texts) for source in provider.sources.values())
    return provider.count_learnt(texts) if hasattr(provider, "count_learnt") else 0


def require_unseen(provider: object, texts: Iterable[str]) -> None:
    """Refuse to score texts from whose labels the tree source learnt."""
    if shared := count_learnt(provider, texts):
        raise InputError(
            f"The model behind these trees learnt from {shared} of the sentences that would be "
            "scored, so the trees could give their labels away. Use a trees.run that never saw "
            "them, or score other data."
        )


def require_parser(provider: object) -> TreeProvider | AspectTreeProvider:
    """The tree source, if it gives dependency trees."""
    if not isinstance(provider, TreeProvider | AspectTreeProvider):
        raise InputError(
            f"{type(provider).__name__} has no parse method, so it gives no dependency trees. "
            "Use a source such as trees=eisner."
        )
    return provider
