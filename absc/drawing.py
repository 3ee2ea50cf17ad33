"""Pictures of impact maps, trees, proximity weights and evidence."""

import logging
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from absc.document import Opinion
from absc.output.escaping import terminal
from trees.errors import InputError
from trees.io.storage import atomic_path
from trees.tree import Graph, Span, Tree

log = logging.getLogger(__name__)

Structure = Tree | Graph | set[Span]
_ROW_INCHES = 0.27
_MOST_INCHES = 40
_MOST_PANELS, _PANELS_ACROSS = 9, 3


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


def draw_sentence(
    path: Path,
    words: Sequence[str],
    structures: Mapping[str, Structure],
    impact: np.ndarray | None = None,
    title: str = "",
) -> None:
    """Each structure under its name, beside any map of `impact` [affected words, masked words].

    Of several trees, the arcs that some other tree lacks in either direction are coloured.
    """
    side = _ROW_INCHES * len(words) + 2
    widths = [0.3 * side + 2] * len(structures)
    if impact is not None:
        widths.insert(0, side + 1.5)
    trees = [tree for tree in structures.values() if isinstance(tree, Tree)]
    edges = [set(map(frozenset, tree.arcs)) for tree in trees]
    disputed = set.union(*edges) - set.intersection(*edges) if edges else set()
    with figure_file(path, (sum(widths), side + 0.8)) as figure:
        panels = list(figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0])
        if impact is not None:
            _draw_map(panels.pop(0), impact, words, title)
        for axes, (name, structure) in zip(panels, structures.items(), strict=True):
            if isinstance(structure, Tree | Graph):
                _draw_tree(axes, structure, words, disputed)
            else:
                _draw_brackets(axes, structure, words)
            axes.set_title("\n".join(map(terminal, name.split("\n"))), fontsize=10)
        if disputed:
            figure.supxlabel("Orange: words that not every tree links", fontsize=9)


def draw_weights(
    path: Path,
    words: Sequence[str],
    tree: Tree | Graph,
    weights: Sequence[float],
    aspect: Span,
    title: str,
) -> None:
    """Draw each word's weight beside the tree, with the aspect highlighted."""
    with figure_file(path, (7, _ROW_INCHES * len(words) + 1.6)) as figure:
        bars, arcs = figure.subplots(1, 2)
        bars.barh(range(len(words)), weights)
        bars.axhspan(aspect[0] - 0.5, aspect[1] - 0.5, color="C1", alpha=0.25)
        for word in range(*aspect):
            bars.text(0.03, word, "aspect", va="center", ha="right")
        bars.set(xlim=(1, 0), ylim=(len(words) - 0.5, -0.5), yticks=[], xlabel="Proximity weight")
        _draw_tree(arcs, tree, words)
        figure.suptitle(terminal(title))


def draw_evidence(path: Path, opinions: Sequence[Opinion]) -> None:
    """A panel for each explained opinion, with the effect of each word in reading order."""
    shown = opinions[:_MOST_PANELS]
    if len(shown) < len(opinions):
        log.warning("Only the first %d of %d opinions are drawn.", len(shown), len(opinions))
    columns = min(len(shown), _PANELS_ACROSS)
    rows, words = -(-len(shown) // columns), 1 + max(len(o.evidence or ()) for o in shown)
    with figure_file(path, (3.6 * columns + 1, rows * (_ROW_INCHES * words + 1) + 0.5)) as figure:
        first = None
        for number, opinion in enumerate(shown, start=1):
            axes = figure.add_subplot(rows, columns, number, sharex=first)
            _draw_effects(axes, opinion, words)
            first = first or axes
        figure.supxlabel("Fall in the label's log odds when the word is masked", fontsize=10)


def _draw_effects(axes: Axes, opinion: Opinion, rows: int) -> None:
    bars = [(word.start, word.word, word.effect) for word in opinion.evidence or ()]
    if opinion.start is not None:
        bars.append((opinion.start, str(opinion.aspect), 0))
    bars.sort()
    effects = [effect for *_, effect in bars]
    axes.barh(range(len(bars)), effects, color=["C0" if e > 0 else "0.6" for e in effects])
    axes.set_yticks(range(len(bars)), tick_labels([word for _, word, _ in bars]))
    for row, (start, *_) in enumerate(bars):
        if start == opinion.start:
            axes.axhspan(row - 0.5, row + 0.5, color="C1", alpha=0.25, linewidth=0)
            axes.text(0, row, " aspect", va="center", fontsize=9)
    axes.axvline(0, color="0.3", linewidth=0.8)
    axes.set_ylim(rows - 0.5, -0.5)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
    name, label = tick_labels([opinion.aspect or "(implicit)", str(opinion.label)])
    axes.set_title(f"{name}: {label} ({max(opinion.probabilities.values()):.0%})", fontsize=10)


def _draw_map(axes: Axes, impact: np.ndarray, words: Sequence[str], title: str) -> None:
    image = axes.imshow(np.where(np.eye(len(words)), np.nan, impact), "Blues", aspect="auto")
    axes.set_facecolor("0.85")
    axes.set_xticks(range(len(words)), tick_labels(words), rotation=90)
    axes.set_yticks(range(len(words)), tick_labels(words))
    axes.set(xlabel="Masking this word ...", ylabel="... changes this word")
    axes.set_title(terminal(title), fontsize=10)
    axes.figure.colorbar(image, ax=axes, location="left", shrink=0.6, label="Impact")


def _draw_tree(
    axes: Axes, tree: Tree | Graph, words: Sequence[str], marked: Collection[frozenset[int]] = ()
) -> None:
    """One word a row, with each arc nested outside the shorter arcs that it spans."""
    levels = arc_levels(arcs := drawn_arcs(tree))
    for word, head in arcs:
        level = levels[min(word, head), max(word, head)]
        shift = 0.15 if word > head else -0.15  # Keeps leaving and arriving arcs apart.
        color = "C1" if frozenset((word, head)) in marked else "0.3"
        axes.plot([0, level, level], [head + shift, head + shift, word], color=color, linewidth=1)
        arrow = FancyArrowPatch(
            (level, word), (0, word), arrowstyle="-|>", mutation_scale=9, shrinkA=0, shrinkB=0
        )
        arrow.set(color=color, linewidth=1)
        axes.add_patch(arrow)
    is_tree = isinstance(tree, Tree)
    caption = "Head → dependent (root in bold)" if is_tree else "Strongest link → each word"
    _word_rows(axes, words, max(levels.values(), default=0), caption)
    if isinstance(tree, Tree):
        axes.get_yticklabels()[tree.root].set(fontweight="bold", color="C3")


def drawn_arcs(structure: Tree | Graph) -> list[tuple[int, int]]:
    """The pairs (dependent, head) that a picture shows. A whole graph would hide its words."""
    return structure.arcs if isinstance(structure, Tree) else structure.strongest_links()


def arc_levels(arcs: Iterable[tuple[int, int]]) -> dict[Span, int]:
    """Each arc's height from 1, by its two ends in order. It clears the shorter arcs below it."""
    levels: dict[Span, int] = {}
    for low, high in sorted({(min(a), max(a)) for a in arcs}, key=lambda a: (a[1] - a[0], a)):
        below = (level for (start, end), level in levels.items() if start < high and low < end)
        levels[low, high] = 1 + max(below, default=0)
    return levels


def _draw_brackets(axes: Axes, spans: set[Span], words: Sequence[str]) -> None:
    levels: dict[Span, int] = {}
    for start, end in sorted(spans, key=lambda span: span[1] - span[0]):
        level = 1 + max((n for (a, b), n in levels.items() if start <= a and b <= end), default=0)
        levels[start, end] = level
        top, bottom = start - 0.3, end - 0.7
        corners = [level - 0.5, level, level, level - 0.5], [top, top, bottom, bottom]
        axes.plot(*corners, color="0.3", linewidth=1)
    _word_rows(axes, words, max(levels.values(), default=0), "Constituents")


def _word_rows(axes: Axes, words: Sequence[str], levels: int, caption: str) -> None:
    axes.set_yticks(range(len(words)), tick_labels(words))
    axes.set(xlim=(0, levels + 0.5), ylim=(len(words) - 0.5, -0.5), xticks=[], xlabel=caption)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def tick_labels(words: Sequence[str]) -> list[str]:
    return [terminal(word if len(word) <= 24 else word[:23] + "…") for word in words]
