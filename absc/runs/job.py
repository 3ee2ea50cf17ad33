"""A job: one command with its validated config, and the name of its folder."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

from pydantic import Field

from absc import paths
from absc.config.base import Config, Name, Role
from absc.config.data import TreebankConfig
from absc.config.settings import Settings, flatten, without
from absc.config.trees import ImpactConfig, Layers, TreeConfig
from absc.runs import migrate
from absc.runs.result import STATUS, Result
from absc.runs.tracking import LoggerConfig
from trees.io.storage import digest, write_json

if TYPE_CHECKING:
    from absc.config.compose import Composed


class JobConfig(Config):
    """The settings that every command takes. `configs/common.yaml` explains them."""

    seed: int = 0
    output_dir: Annotated[Name, Field(min_length=1), Role.MACHINE] = "outputs"
    rerun: Annotated[bool, Role.MACHINE] = False
    overwrite: Annotated[bool, Role.MACHINE] = False
    any_language: bool = False
    logger: Annotated[LoggerConfig, Role.MACHINE] = LoggerConfig()

    @classmethod
    def settle(cls, composed: "Composed") -> None:
        """Make the changes to composed settings that depend on what a model can do."""

    def inputs(self) -> list[Path]:
        """All that the settings may name as local input, for `require_writable`."""
        homes = (Path(), paths.data_dir(), paths.BUNDLED)  # A named corpus is relative to these.
        names = [Path(value).expanduser() for _, value in self.locations() if value]
        names += [
            Path(c.public) for _, c in self.walk() if isinstance(c, TreebankConfig) and c.public
        ]
        return [home / name for name in names for home in homes]

    def outputs(self) -> list[Path]:
        """The files that the job writes outside its folder."""
        return []

    def objective(self, result: Result) -> float | None:
        """What a tuner may maximise. It is never a score on test data."""
        return None


class TreeJobConfig(JobConfig):
    """The settings of a job that makes the trees of one source, and may write them."""

    trees: TreeConfig
    impact: Annotated[ImpactConfig, Role.MACHINE]  # It counts where `trees` refers to it.
    layers: Layers = None
    save_trees: Annotated[Name | None, Role.MACHINE] = None

    def outputs(self) -> list[Path]:
        return [] if self.save_trees is None else [Path(self.save_trees).expanduser()]


ConfigT = TypeVar("ConfigT", bound=JobConfig, covariant=True)


@dataclass(frozen=True)
class Job(Generic[ConfigT]):
    """One run of a command.

    Attributes:
        config: the validated settings.
        composed: the same settings as they were written, which is how they are hashed and stored.
        has_subfolder: its folder is named after its settings, and lies below `output_dir`.
    """

    command: str
    config: ConfigT
    composed: "Composed"
    has_subfolder: bool

    @cached_property
    def ignored(self) -> set[str]:
        """The dotted names of the settings that are no part of its identity."""
        return self.config.ignored() | migrate.settings_at_original_value(self.composed.settings)

    @cached_property
    def experiment(self) -> Settings:
        """Only the settings that can change a score."""
        return migrate.hashed_settings(self.composed.settings, self.ignored)

    @property
    def templates(self) -> dict[str, str]:
        """The paths in its experiment that hold `${seed}`, by the names of their settings."""
        names = dict(flatten(self.experiment))
        return {name: path for name, path in self.composed.templates.items() if name in names}

    @property
    def names(self) -> dict[str, str]:
        """The choice in each config group that it uses."""
        choices, groups = self.composed.choices, ("data", "model", "vectors", "trees")
        return {g: choices[g] for g in groups if g in choices and g in self.experiment}

    @property
    def title(self) -> str:
        """Its name, which is the same for every seed."""
        protocol = ["paper"] if self.experiment.get("protocol") == "paper" else []
        return re.sub(r"[^\w.-]", "_", "-".join([*self.names.values(), *protocol]) or self.command)

    @property
    def root(self) -> Path:
        return Path(self.config.output_dir).expanduser()

    @property
    def folder(self) -> Path:
        if not self.has_subfolder:
            return self.root
        settings = digest(self.without_seed(self.experiment))[:8]
        return self.root / f"{self.title}-{settings}" / f"seed-{self.config.seed}"

    def without_seed(self, settings: Settings) -> Settings:
        """What these settings are for every seed. A path keeps its `${seed}`."""
        return without(settings, self.composed.seeded) | self.templates

    def write_status(self, **state: Any) -> None:
        """Write job.json, from which a report can tell a job that failed or never ran."""
        status = {
            "title": self.title,
            "seed": self.config.seed,
            "settings": digest(self.experiment),
        }
        write_json(self.folder / STATUS, {**status, **state, "format": migrate.FORMAT})
