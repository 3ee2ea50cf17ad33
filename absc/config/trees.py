"""The `trees` settings: a provider's class, and its arguments."""

import inspect
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

import trees
from absc.config import paths
from absc.config.component import Component, Role
from absc.config.impact import ImpactSettings
from absc.config.plugins import call, code_fingerprint, import_target, is_outside
from trees.io.storage import digest

_LOCATIONS = {"model", "encoder", "pipeline", "path"}


class TreeSettings(Component):
    """An argument may be another provider, or `impact`.

    A provider's class may list arguments in `machine_settings`, which then count for no identity.
    """

    model_config = ConfigDict(extra="allow")
    target: str = Field(alias="_target_")

    @model_validator(mode="after")
    def _read_nested(self) -> Self:
        arguments = self._arguments
        for name, value in arguments.items():
            if isinstance(value, dict) and "_target_" in value:
                arguments[name] = TreeSettings.read(value, f"trees.{name}")
            elif isinstance(value, dict) and name == "impact":
                arguments[name] = ImpactSettings.read(value, name)
        return self

    def ignored(self) -> set[str]:
        return super().ignored() | set(getattr(self._factory, "machine_settings", ()))

    def treebank_settings(self) -> set[str]:
        """The dotted names of the arguments that name a file of parsed text, nested ones too."""
        names = {"path"} if self._factory is trees.ConlluTrees else set()
        for name, value in self._arguments.items():
            if isinstance(value, TreeSettings):
                names |= {f"{name}.{inner}" for inner in value.treebank_settings()}
        return names

    def build(self, spans: bool = False) -> Any:
        """With `spans`, the provider's impact is between stretches of words."""
        arguments = {
            name: value.build(spans) if isinstance(value, TreeSettings | ImpactSettings) else value
            for name, value in self._arguments.items()
        }
        factory = self._factory
        if not is_outside(factory) and "cache" in inspect.signature(factory).parameters:
            arguments.setdefault("cache", paths.cache_dir())
        return call(factory, "trees", arguments)

    @property
    def _factory(self) -> Any:
        return import_target(self.target, "tree provider")

    @property
    def _arguments(self) -> dict[str, Any]:
        return self.__pydantic_extra__ or {}

    def _with_role(self, role: Role) -> set[str]:
        return _LOCATIONS if role is Role.LOCATION else set()


def provider_fingerprint(provider: object) -> str | None:
    """What decides the trees beyond the settings: weights, a file, or an outside class's code."""
    own = getattr(provider, "fingerprint", None)
    if not is_outside(type(provider)):
        return own
    held = getattr(provider, "__dict__", {}).values()
    encoders = [v.masking.checkpoint.fingerprint for v in held if isinstance(v, trees.CachedImpact)]
    return digest([str(own), code_fingerprint(type(provider)), encoders])
