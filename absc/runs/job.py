"""One job's settings, names and folder."""

import re
from dataclasses import dataclass
from pathlib import Path

from absc.config.settings import Settings, experiment, without
from trees.io.storage import digest


@dataclass(frozen=True)
class Job:
    """`choices` names the option taken in each config group, as in {"trees": "eisner"}."""

    command: str
    config: Settings
    choices: dict[str, str]
    seeded: list[str]  # The dotted names of the settings that follow `seed`.
    has_subfolder: bool

    @property
    def experiment(self) -> Settings:
        return experiment(self.config)

    @property
    def names(self) -> dict[str, str]:
        groups = ("data", "model", "vectors", "trees")
        return {group: self.choices[group] for group in groups if group in self.experiment}

    @property
    def title(self) -> str:
        """The same for every seed."""
        protocol = ["paper"] if self.config["protocol"] == "paper" else []
        return re.sub(r"[^\w.-]", "_", "-".join([*self.names.values(), *protocol]))

    @property
    def folder(self) -> Path:
        root = Path(str(self.config["output_dir"])).expanduser()
        if not self.has_subfolder:
            return root
        settings = digest(without(self.experiment, self.seeded))[:8]
        return root / f"{self.title}-{settings}" / f"seed-{self.config['seed']}"
