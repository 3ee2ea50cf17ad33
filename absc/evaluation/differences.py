"""`absc compare`: the examples that one run fixed and broke, with a paired test."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from absc.comparison.bootstrap import Estimate, estimate, resample
from absc.comparison.layout import interval
from absc.comparison.tables import score_name
from absc.config.data import CorpusConfig
from absc.config.settings import shareable
from absc.document import Example
from absc.evaluation.groups import Group, predicted_labels, test_set
from absc.evaluation.page import render_page
from absc.metrics import BREAKDOWN_NAMES
from absc.output.escaping import terminal
from absc.output.overwriting import record_output, require_writable
from absc.output.tables import SUFFIXES, text_table, write_table
from absc.runs.result import Result
from trees.errors import InputError
from trees.io.storage import atomic_path
from trees.tree import Structure

log = logging.getLogger(__name__)
COLUMNS = (
    "change",
    "line",
    "text",
    "aspect",
    "start",
    "end",
    "gold",
    "a",
    "b",
    "a_right",
    "b_right",
)


@dataclass(frozen=True)
class Gap:
    """One score of A and of B, as fractions, and their paired `difference`.

    Attributes:
        examples, fixed, broken: counts behind an accuracy. Other scores have none.
    """

    a: float
    b: float
    difference: Estimate
    examples: int | None = None
    fixed: int | None = None
    broken: int | None = None


@dataclass(frozen=True)
class Differences:
    """How B differs from A on one test set.

    Attributes:
        names: those of A and B.
        seeds: how many pairs of runs there are.
        scores: by names such as `accuracy`, `macro_f1` and `negation/accuracy`.
        fixed, broken: a row of `COLUMNS` for each example that most seeds of only B, or of only A,
            get right. `a` and `b` are their labels, and `a_right` and `b_right` count seeds.
    """

    names: tuple[str, str]
    seeds: int
    scores: dict[str, Gap]
    fixed: list[dict[str, Any]]
    broken: list[dict[str, Any]]
    caveats: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        names = [f"{side}: {name}" for side, name in zip("AB", self.names, strict=True)]
        return "\n".join(
            [*map(terminal, names), "", *text_table(self.grid()), *map(terminal, self.notes())]
        )

    def grid(self) -> list[list[str]]:
        """The table of scores, with its header first."""
        grid = [["Score", "Examples", "A", "B", "Fixed", "Broken", "B − A", "p"]]
        for name, gap in self.scores.items():
            examples, *counts = (
                "" if n is None else str(n) for n in (gap.examples, gap.fixed, gap.broken)
            )
            change, p = gap.difference, gap.difference.p
            shown = f"{100 * change.mean:+.1f}" + interval(change, lambda end: f"{100 * end:+.1f}")
            chance = "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"
            means = f"{100 * gap.a:.1f}", f"{100 * gap.b:.1f}"
            grid.append([score_name(name), examples, *means, *counts, shown, chance])
        return grid

    def notes(self) -> list[str]:
        """How to read that table."""
        notes = ["[ ] is a 95% interval from one seed: it and p cover test sentences, not seeds."]
        if self.seeds > 1:
            notes = [
                f"( ) is a 95% interval over {self.seeds} paired seeds and the test sentences.",
                "An example counts as right if most seeds get it right.",
            ]
        notes.append("A slice shows accuracy, and no p is corrected for the number of slices.")
        return notes + [f"Note: {caveat}." for caveat in self.caveats]


def compare(
    a: str | Path,
    b: str | Path,
    *,
    out: str | Path | None = None,
    data: str | Path | None = None,
    trust_provider: bool = False,
    overwrite: bool = False,
) -> Differences:
    """Find the test examples that B fixed and broke, and test its difference from A.

    Args:
        a, b: each a run or an evaluation, or a folder with the seeds or folds of one.
        out: an `.html` page that also draws both structures, or a table such as a `.csv`.
        data: the labelled file that they were scored on, if it is no longer where it was.
        trust_provider: as for `absc.load`, to draw the structures of a source from outside absc.
        overwrite: also replace an `out` that absc did not write.
    """
    out, data = (Path(path).expanduser() if path else None for path in (out, data))
    if out and out.suffix.lower() not in (".html", *SUFFIXES):
        raise InputError(
            f"The output must end in .html or one of {', '.join(SUFFIXES)}; got {out}."
        )
    groups = [Group(Path(root).expanduser()) for root in (a, b)]
    pairs = _pairs(*groups)
    require_writable(out, inputs=[data, *_corpus_files(groups[0].first)], overwrite=overwrite)
    try:
        examples = groups[0].examples(data)
    except InputError as error:
        advice = "Name the labelled file with --data." if not data else ""
        raise InputError(
            f"The test examples cannot be read again. {error} {advice}".strip()
        ) from error

    runs = [[group.results[pair[side]] for pair in pairs] for side, group in enumerate(groups)]
    labels = np.array([list(map(predicted_labels, side)) for side in runs])  # [2, seeds, examples]
    right = (labels == [example.label for example in examples]).sum(axis=1)
    is_right = 2 * right > len(pairs)
    masks = {"fixed": ~is_right[0] & is_right[1], "broken": is_right[0] & ~is_right[1]}
    # The changes on which most seeds agree come first.
    order = np.argsort(-abs(right[1] - right[0]), kind="stable")
    numbers = {change: order[mask[order]].tolist() for change, mask in masks.items()}
    fixed, broken = (
        [_row(change, examples[n], labels[:, :, n], right[:, n]) for n in numbers[change]]
        for change in masks
    )
    first, second = (
        " ".join([*g.first.row.values(), f"({shareable(str(g.root))})"]) for g in groups
    )
    caveats = list(dict.fromkeys(caveat for group in groups for caveat in group.first.caveats))
    scores = _scores(runs, examples, *masks.values())
    differences = Differences((first, second), len(pairs), scores, fixed, broken, caveats)

    if out and out.suffix.lower() == ".html":
        changed = [examples[n] for n in (*numbers["fixed"], *numbers["broken"])]
        drawn = [
            _drawable(g, seed, changed, trust_provider)
            for g, seed in zip(groups, pairs[0], strict=True)
        ]
        with atomic_path(out) as scratch:
            scratch.write_text(
                render_page(differences, [*fixed, *broken], *drawn), encoding="utf-8"
            )
    elif out:
        write_table(out, COLUMNS, [*fixed, *broken])
    if out:
        record_output(out)
    return differences


def _pairs(a: Group, b: Group) -> list[tuple[int, int]]:
    """The seeds of A and B that are paired. Two lone runs are, whatever their seeds."""
    if test_set(a.first) != test_set(b.first):
        raise InputError(
            f"{a.root} and {b.root} were scored on different test sets. Score both on one with "
            "`absc evaluate --out`, and compare those folders."
        )
    if len(a.results) == len(b.results) == 1:
        return list(zip(a.results, b.results, strict=True))
    if not (shared := sorted(a.results.keys() & b.results.keys())):
        raise InputError(f"{a.root} and {b.root} have no seed in common, so no runs can be paired.")
    if lone := sorted(a.results.keys() ^ b.results.keys()):
        log.warning("Only one side has seed %s, which is left out.", ", ".join(map(str, lone)))
    return [(seed, seed) for seed in shared]


def _corpus_files(result: Result) -> list[Path]:
    data = CorpusConfig.read(result.config["data"], "data")
    scored = [Path(result.evaluated["on"])] if result.evaluated else []
    return [*scored, *(data.root / name for names in data.files().values() for name in names)]


def _scores(
    runs: list[list[Result]], examples: Sequence[Example], fixed: np.ndarray, broken: np.ndarray
) -> dict[str, Gap]:
    """Every score that both sides have. `fixed` and `broken` are masks [examples]."""
    sides = [[run.predictions.with_traits(examples) for run in side] for side in runs]
    a, b = ([resample(predictions, with_slices=True) for predictions in side] for side in sides)
    masks = {f"{name}/accuracy": mask for name, mask in sides[0][0].slices().items()}
    masks["accuracy"] = np.ones(len(examples), bool)
    scores = {}
    for name in (name for name in a[0] if name not in BREAKDOWN_NAMES):
        if all(name in run and run[name].sentences == a[0][name].sentences for run in a + b):
            before, after = ([run[name] for run in side] for side in (a, b))
            means = (float(np.mean([run.values[0] for run in side])) for side in (before, after))
            counts = [int((masks[name] & m).sum()) for m in (True, fixed, broken) if name in masks]
            scores[name] = Gap(next(means), next(means), estimate(after, before), *counts)
    return scores


def _row(change: str, example: Example, labels: np.ndarray, right: np.ndarray) -> dict[str, Any]:
    """`labels` are [2, seeds], and `right` counts each side's seeds that have the gold label."""
    text, (start, end) = example.text, example.opinion.offsets
    cells = change, example.opinion.line, text, text[start:end], start, end, example.label
    commonest = (
        example.label if 2 * count > len(side) else mode(x for x in side if x != example.label)
        for side, count in zip(labels.tolist(), right, strict=True)
    )
    return dict(zip(COLUMNS, (*cells, *commonest, *right.tolist()), strict=True))


def _drawable(
    group: Group, seed: int, examples: list[Example], trust: bool
) -> list[tuple[Example, Structure | None]]:
    try:
        return group.structures(seed, examples, trust)
    except InputError as error:
        log.warning("The structures of %s are not drawn. %s", group.root, error)
        return [(example, None) for example in examples]
