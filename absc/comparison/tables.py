"""The figures of a report, apart from how they are shown. Scores are fractions."""

from dataclasses import dataclass

from absc.comparison.bootstrap import Estimate
from absc.comparison.entries import Entry
from absc.config.settings import Settings
from absc.metrics import SCORE_NAMES, SLICE_NAMES

VALIDATION = "validation/"


@dataclass(frozen=True)
class Contrast:
    """A row's paired differences from the row that is labelled `against`."""

    against: str
    seeds: int
    differences: dict[str, Estimate]


@dataclass(frozen=True)
class SystemScores:
    """Its scores have names such as `accuracy`, `validation/accuracy` and `long/accuracy`."""

    label: str
    model: str | None
    trees: str | None
    family: str  # The model, with the settings that set it apart.
    settings: Settings
    seeds: int
    means: dict[str, float]
    deviations: dict[str, float]  # Empty for one seed.
    intervals: dict[str, Estimate]
    baseline: Contrast | None
    control: Contrast | None
    tree_statistics: dict[str, float]
    alarms: list[str]
    first_run: Entry

    @property
    def differences(self) -> dict[str, Estimate]:
        return self.baseline.differences if self.baseline else {}


@dataclass(frozen=True)
class Table:
    """The systems that were scored on one test set under one protocol."""

    title: str
    heading: Settings  # The corpus, the protocol, and the split or share of the data.
    task: str
    protocol: str
    rows: list[SystemScores]
    baseline: str | None  # The row that is compared with no other.
    scores: list[str]
    validation: list[str]  # The scores to show first. Empty unless hyper-parameters differ.
    slices: dict[str, int]  # Each slice's score, with its number of examples.
    caveats: list[str]
    notes: list[str]  # On how to read the table.

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(row.trees for row in self.rows if row.trees))

    @property
    def is_grid(self) -> bool:
        """Whether it crosses several models with several tree sources, each pair in one way."""
        pairs = [(row.family, row.trees) for row in self.rows if row.model and row.trees]
        return 1 < len(dict(pairs)) < len(pairs) == len(set(pairs))


def score_name(score: str) -> str:
    part, _, plain = score.rpartition("/")
    name = SCORE_NAMES.get(plain, plain)
    return SLICE_NAMES.get(part) or (f"Val. {name}" if part else name)
