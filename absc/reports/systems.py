"""Results sorted into rows, and rows into comparisons of like with like."""

from dataclasses import dataclass, field

from absc.config.settings import Settings
from absc.reports.entries import Entry
from absc.reports.resampling import Resampled
from trees.io.storage import digest


@dataclass(eq=False)
class System:
    """One configuration, with an entry and its resampled scores for each seed."""

    runs: dict[int, Entry] = field(default_factory=dict)
    resampled: dict[int, dict[str, Resampled]] = field(default_factory=dict)
    label: str = ""
    family_label: str = ""

    @property
    def sample(self) -> Entry:
        return next(iter(self.runs.values()))

    @property
    def family(self) -> str:
        """The same for systems that differ in their trees alone."""
        sample = self.sample
        return digest([sample.model, apart_from_trees(sample.settings)]) if sample.model else ""


@dataclass
class Comparison:
    """Systems that were scored on the same examples, under one protocol."""

    systems: list[System]
    title: str = ""


def apart_from_trees(settings: Settings) -> Settings:
    return {key: value for key, value in settings.items() if not is_of_trees(key)}


def is_of_trees(key: str) -> bool:
    return key.startswith(("trees.", "#trees"))
