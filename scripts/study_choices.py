"""The three choices of scripts/study.sh, each made from validation macro-F1 alone."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean

import absc
from absc.comparison.tables import SystemScores, Table
from absc.metrics import best_head
from absc.runs.result import read_result

_SCORE = "macro_f1"
_REAL_TREES = ("spacy", "distilled")
_Votes = Iterable[tuple[str, float]]


def size(table: Table) -> _Votes:
    """The hidden size with the best score, over all sources."""
    return ((_setting("model.hidden", row.label), row.means[_SCORE]) for row in table.rows)


def model(table: Table) -> _Votes:
    """The best model with real trees, among any that can tell them from random ones.

    A model that ignores its tree could never show a tree beating position.
    """
    rows = [row for row in table.rows if row.trees in _REAL_TREES]
    insensitive = {row.model for row in rows if not _beats_its_baseline(row)}
    sensitive = [row for row in rows if row.model not in insensitive]
    return ((str(row.model), row.means[_SCORE]) for row in sensitive or rows)


def share(table: Table) -> _Votes:
    """The share of the training data at which real trees gain the most over position."""
    gains = (r.differences[_SCORE].mean for r in table.rows if r.trees in _REAL_TREES)
    return ((_setting("train_share", table.title), gain) for gain in gains)


def choose(vote: Callable[[Table], _Votes], folder: str) -> str:
    report = absc.report(folder, validation=True, baseline="random" if vote is model else None)
    if report.problems:
        raise absc.InputError(f"Finish the earlier stage first: {report.problems[0]}")
    votes = defaultdict(list)
    for table in report.tables:
        for option, score in vote(table):
            votes[option].append(score)
    return max(votes, key=lambda option: fmean(votes[option]))


def head(folder: str) -> str:
    """The settings of the attention head whose trees are best on the treebank in that folder."""
    layer, number = best_head(read_result(Path(folder)).details["by_head"])
    return f"trees.layer={layer} trees.head={number}"


def _beats_its_baseline(row: SystemScores) -> bool:
    gain = row.differences[_SCORE]
    return gain.mean > 0 and gain.excludes_zero


def _setting(name: str, text: str) -> str:
    if not (found := re.search(rf"{name}=(\S+)", text)):
        raise absc.InputError(f"There is no choice of {name} in {text!r}.")
    return found[1]


if __name__ == "__main__":
    try:
        subject, folder = sys.argv[1:]
        votes = {"size": size, "model": model, "share": share}
        print(head(folder) if subject == "head" else choose(votes[subject], folder))
    except absc.InputError as error:
        sys.exit(str(error))
