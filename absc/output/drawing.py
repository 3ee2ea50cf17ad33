"""Pictures of impact maps, trees and proximity weights."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from absc.output.escaping import terminal
from trees.errors import InputError
from trees.io.storage import atomic_path
from trees.tree import Span, Tree

log = logging.getLogger(__name__)
_ROW_INCHES = 0.27
_MOST_INCHES = 40


def require_picture(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"A picture's name must end in .png, .svg or .pdf; got {path}.")


@contextmanager
def figure_file(path: Path, inches: tuple[float, float]) -> Iterator[Figure]:
    """A figure that is saved on leaving, and in which a `$` is only a dollar sign."""
    require_picture(path)
    plain = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}
    with matplotlib.rc_context(plain), warnings.catch_warnings(record=True) as caught:  # type: ignore[arg-type]
        width, height = (min(side, _MOST_INCHES) for side in inches)
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with atomic_path(path) as scratch:
            figure.savefig(scratch, dpi=120)
    if path.suffix.lower() != ".svg" and any("missing from" in str(w.message) for w in caught):
        log.warning("The font lacks some of these characters. An .svg file keeps them as text.")


def draw_impact(
    path: Path, words: Sequence[str], impact: np.ndarray, tree: Tree, title: str
) -> None:
    """The heat map of `impact` [affected words, masked words], with the tree beside its rows."""
    side = _ROW_INCHES * len(words) + 2
    with figure_file(path, (1.45 * side + 2.5, side + 0.8)) as figure:
        heat, arcs = figure.subplots(1, 2, width_ratios=[1, 0.45])
        image = heat.imshow(np.where(np.eye(len(words)), np.nan, impact), "Blues", aspect="auto")
        heat.set_facecolor("0.85")
        heat.set_xticks(range(len(words)), tick_labels(words), rotation=90)
        heat.set_yticks(range(len(words)), tick_labels(words))
        heat.set_xlabel("Masking this word ...")
        heat.set_ylabel("... changes this word")
        figure.colorbar(image, ax=heat, location="left", shrink=0.6, label="Impact")
        _draw_tree(arcs, tree, words)
        figure.suptitle(terminal(title), fontsize=10)


def draw_weights(
    path: Path, words: Sequence[str], tree: Tree, weights: Sequence[float], aspect: Span, title: str
) -> None:
    with figure_file(path, (7, _ROW_INCHES * len(words) + 1.6)) as figure:
        bars, arcs = figure.subplots(1, 2)
        bars.barh(range(len(words)), weights)
        bars.axhspan(aspect[0] - 0.5, aspect[1] - 0.5, color="C1", alpha=0.25)
        for word in range(*aspect):
            bars.text(0.03, word, "aspect", va="center", ha="right")
        bars.set(xlim=(1, 0), ylim=(len(words) - 0.5, -0.5), yticks=[], xlabel="Proximity weight")
        _draw_tree(arcs, tree, words)
        figure.suptitle(terminal(title))


def _draw_tree(axes: Axes, tree: Tree, words: Sequence[str]) -> None:
    """One word a row, with each arc nested outside the shorter arcs that it spans."""
    levels: dict[Span, int] = {}
    for word, head in sorted(tree.arcs, key=lambda arc: abs(arc[0] - arc[1])):
        low, high = sorted((word, head))
        level = 1 + max((n for (a, b), n in levels.items() if a < high and low < b), default=0)
        levels[low, high] = level
        shift = 0.15 if word > head else -0.15  # Keeps leaving and arriving arcs apart.
        axes.plot([0, level, level], [head + shift, head + shift, word], color="0.3", linewidth=1)
        arrow = FancyArrowPatch(
            (level, word), (0, word), arrowstyle="-|>", mutation_scale=9, shrinkA=0, shrinkB=0
        )
        arrow.set(color="0.3", linewidth=1)
        axes.add_patch(arrow)
    axes.set_yticks(range(len(words)), tick_labels(words))
    axes.get_yticklabels()[tree.root].set(fontweight="bold", color="C3")
    axes.set(xlim=(0, max(levels.values(), default=0) + 0.5), ylim=(len(words) - 0.5, -0.5))
    axes.set(xticks=[], xlabel="Head → dependent (root in bold)")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def tick_labels(words: Sequence[str]) -> list[str]:
    return [terminal(word if len(word) <= 24 else word[:23] + "…") for word in words]
