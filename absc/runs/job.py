"""One job's settings, names and folder."""

import re
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from absc.config import paths
from absc.config.component import Component, Name, Role
from absc.config.settings import Settings, without
from absc.runs.released import hashed_settings
from trees.io.storage import digest


class LoggerSettings(Component):
    """What is left unset, W&B's own settings decide."""

    name: Literal["wandb", "csv"] = "csv"
    project: Name | None = None
    entity: Name | None = None
    mode: Literal["auto", "online", "offline", "disabled"] = "auto"
    text: bool | None = None  # Whether test sentences are logged. By default, only public ones.


class JobSettings(Component):
    """All the settings of one command."""

    seed: int = 0
    output_dir: Annotated[Name, Field(min_length=1), Role.MACHINE] = "outputs"
    rerun: Annotated[bool, Role.MACHINE] = False
    overwrite: Annotated[bool, Role.MACHINE] = False
    logger: Annotated[LoggerSettings, Role.MACHINE] = LoggerSettings()

    def inputs(self) -> list[Path]:
        """All that the settings may name as local input, for `require_writable`."""
        homes = (Path(), paths.data_dir(), paths.BUNDLED)  # A named corpus is relative to these.
        names = [Path(value).expanduser() for _, value in self.locations() if value]
        return [home / name for name in names for home in homes]

    @abstractmethod
    def execute(self, job: "Job") -> dict[str, Any] | None:
        """Do the job, and return its result if it has one."""


@dataclass(frozen=True)
class Job:
    """`choices` names the option taken in each config group, as in {"trees": "eisner"}."""

    command: str
    settings: JobSettings
    choices: dict[str, str]
    seeded: list[str]  # The dotted names of the settings that follow `seed`.
    has_subfolder: bool

    @cached_property
    def config(self) -> Settings:
        return self.settings.given()

    @cached_property
    def experiment(self) -> Settings:
        """Only the settings that can change a score."""
        return hashed_settings(self.config, self.settings.ignored())

    @property
    def names(self) -> dict[str, str]:
        groups = [group for group in ("data", "model", "vectors", "trees") if group in self.choices]
        return {group: self.choices[group] for group in groups if group in self.experiment}

    @property
    def title(self) -> str:
        """The same for every seed."""
        protocol = ["paper"] if self.config.get("protocol") == "paper" else []
        return re.sub(r"[^\w.-]", "_", "-".join([*self.names.values(), *protocol]) or self.command)

    @property
    def root(self) -> Path:
        return Path(self.settings.output_dir).expanduser()

    @property
    def outputs(self) -> list[Path]:
        """The files that it writes outside its folder."""
        name = self.config.get("save_trees")
        return [] if name is None else [Path(str(name)).expanduser()]

    @property
    def folder(self) -> Path:
        if not self.has_subfolder:
            return self.root
        settings = digest(without(self.experiment, self.seeded))[:8]
        return self.root / f"{self.title}-{settings}" / f"seed-{self.settings.seed}"
