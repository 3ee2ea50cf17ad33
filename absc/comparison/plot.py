"""A report as a picture: a strip of panels for each of its parts."""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from absc.comparison.tables import SystemScores, Table, score_name
from absc.drawing import figure_file
from absc.metrics import best_head
from absc.output.escaping import terminal
from trees.errors import InputError

_Panel = Callable[[Axes, Table], None]
_MARKERS = "osD^vP*X"
_SCORES = ("uuas", "far_edges")  # Undirected, as the models read trees.
_SAME_ARCS = {"position": ("left_chain", "right_chain")}


@dataclass(frozen=True)
class _Strip:
    title: str
    inches: float
    draw: Callable[[SubFigure], None]


@dataclass(frozen=True)
class Quality:
    """One probe score of each tree source."""

    title: str  # Of the probes' table.
    score: str
    by_source: dict[str, float]


def plot_tables(tables: list[Table], path: Path) -> None:
    """Draw the means, differences and tree sources of every table into one picture."""
    if not tables:
        raise InputError("No run has finished, so there is nothing to plot.")
    strips = [strip for table in tables for strip in _strips(table, qualities(table, tables))]
    heights = [strip.inches for strip in strips]
    with figure_file(path, (13, sum(heights))) as figure:
        places = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        for place, strip in zip(places, strips, strict=True):
            strip.draw(place)
            place.suptitle(textwrap.fill(terminal(strip.title), 150), fontsize=10)


def _strips(table: Table, probed: list[Quality]) -> Iterator[_Strip]:
    def of_rows(title: str, panels: list[_Panel]) -> _Strip:
        return _Strip(title, 1.5 + 0.28 * len(table.rows), partial(_rows, table, panels))

    def gaps(scores: list[str]) -> list[_Panel]:
        shown = [score for score in scores if any(score in row.differences for row in table.rows)]
        return [partial(_differences, score) for score in shown]

    def means(scores: list[str]) -> list[_Panel]:
        return [partial(_means, score) for score in scores]

    title = "; ".join([table.title, *table.caveats, *table.notes])
    first, second = means([*table.validation, *table.scores]), gaps(table.scores)
    against = {row.baseline.against for row in table.rows if row.baseline}
    less = f"Δ from {table.baseline}"
    if len(against) > 1:
        less += ", or from the row's own model with those trees"
    if len(first) + len(second) <= 4:
        yield of_rows(f"{title}; {less}" if second else title, first + second)
    else:
        yield of_rows(title, first)
        if second:
            yield of_rows(less, second)
    if slices := list(table.slices):
        subject = f"{less}, in accuracy by slice" if gaps(slices) else "Accuracy by slice"
        yield of_rows(subject, gaps(slices) or means(slices))
    if layered := [row for row in table.rows if row.first_run.by_layer]:
        yield _Strip(f"{table.title}: by layer", 3.5, partial(_layers, table, layered))
    for row in (row for row in table.rows if row.first_run.by_head):
        yield _Strip(f"{table.title}: {row.label}, by head", 5, partial(_heads, table, row))
    if table.is_grid or probed:
        suffix = f", and their quality on {probed[0].title}" if probed else ""
        yield _Strip(f"{table.title}: tree sources{suffix}", 5, partial(_sources, table, probed))


def _rows(table: Table, panels: list[_Panel], place: SubFigure) -> None:
    axes = place.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for subplot, panel in zip(axes, panels, strict=True):
        panel(subplot, table)
        subplot.grid(alpha=0.3)
    labels = [terminal(row.label) + (" (alarm)" if row.alarms else "") for row in table.rows]
    axes[0].set_yticks(range(len(labels)), [textwrap.fill(label, 60) for label in labels])
    axes[0].set_ylim(len(labels) - 0.5, -0.5)


def _means(score: str, axes: Axes, table: Table) -> None:
    for place, row in enumerate(table.rows):
        if score in row.means:
            mean, spread = _percent(row, score)
            axes.errorbar(mean, place, xerr=spread, fmt="o", capsize=3, color="C0")
    has_spread = any(score in row.deviations for row in table.rows)
    axes.set_xlabel(score_name(score) + ("\nmean ± s.d." if has_spread else ""))


def _differences(score: str, axes: Axes, table: Table) -> None:
    axes.axvline(0, color="grey")
    for place, row in enumerate(table.rows):
        if gap := row.differences.get(score):
            margin = None if gap.margin is None else 100 * gap.margin
            face = "C1" if gap.excludes_zero else "white"
            axes.errorbar(
                100 * gap.mean, place, xerr=margin, fmt="o", capsize=3, color="C1", mfc=face
            )
            if gap.sentence_margin:  # From one seed.
                ends = [100 * (gap.mean + side * gap.sentence_margin) for side in (-1, 1)]
                axes.plot(ends, [place, place], ":", color="C1", zorder=1)
    axes.set_xlabel(f"Δ {score_name(score)}\n95% interval")


def _main_scores(table: Table) -> list[str]:
    return [score for score in _SCORES if score in table.scores] or table.scores[:2]


def _layers(table: Table, rows: list[SystemScores], place: SubFigure) -> None:
    """A curve for each source that was probed at several layers."""
    scores = _main_scores(table)
    axes = place.subplots(1, len(scores), squeeze=False)[0]
    for panel, score in zip(axes, scores, strict=True):
        for row, marker in zip(rows, cycle(_MARKERS)):
            points = [(int(n), 100 * at[score]) for n, at in row.first_run.by_layer.items()]
            panel.plot(*zip(*sorted(points), strict=True), marker=marker, label=terminal(row.label))
        panel.set(xlabel="Layer", ylabel=score_name(score))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.grid(alpha=0.3)
    axes[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))


def _heads(table: Table, row: SystemScores, place: SubFigure) -> None:
    """A map of every layer and head, with a frame around the best."""
    by_head, scores = row.first_run.by_head, _main_scores(table)
    layers, (best_layer, best) = sorted(by_head, key=int), best_head(by_head)
    for panel, score in zip(place.subplots(1, len(scores), squeeze=False)[0], scores, strict=True):
        values = np.array([[100 * at[score] for at in by_head[n].values()] for n in layers])
        image = panel.imshow(values, "Blues", aspect="auto", origin="lower")
        place.colorbar(image, ax=panel, label=score_name(score))
        for (y, x), value in np.ndenumerate(values) if values.shape[1] <= 16 else ():
            colour = "white" if image.norm(value) > 0.6 else "black"
            panel.text(x, y, f"{value:.0f}", ha="center", va="center", fontsize=8, color=colour)
        corner = best - 1.5, layers.index(str(best_layer)) - 0.5
        panel.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor="C1", linewidth=2.5))
        panel.set_xticks(range(values.shape[1]), list(by_head[layers[0]]))
        panel.set_yticks(range(len(layers)), layers)
        panel.set(xlabel="Head", ylabel="Layer")


def _sources(table: Table, probed: list[Quality], place: SubFigure) -> None:
    """The first score of each model, by tree source and against each measure of quality."""
    score = table.scores[0]
    families: dict[str, list[SystemScores]] = {}
    for row in sorted(table.rows, key=lambda row: row.family):
        if row.trees:
            families.setdefault(row.family, []).append(row)
    places = [{s: 100 * value for s, value in quality.by_source.items()} for quality in probed]
    labels = [f"Tree quality: {score_name(quality.score)}" for quality in probed]
    if table.is_grid:
        places.insert(0, {source: place for place, source in enumerate(table.sources)})
        labels.insert(0, "")
    axes = place.subplots(1, len(places), sharey=True, squeeze=False)[0]
    for panel, at, label in zip(axes, places, labels, strict=True):
        # Models stand slightly apart, or their bars would hide each other.
        step = (max(at.values()) - min(at.values())) * 0.012
        for number, (family, rows) in enumerate(families.items()):
            shift = step * (number - (len(families) - 1) / 2)
            points = [(at[r.trees] + shift, *_percent(r, score)) for r in rows if r.trees in at]
            if points:
                x, y, spread = zip(*points, strict=True)
                style = _MARKERS[number % len(_MARKERS)]
                name, colour = terminal(family), f"C{number}"
                panel.errorbar(x, y, spread, fmt=style, capsize=2, label=name, color=colour)
        ticks = source_ticks(at)
        if label:
            panel.secondary_xaxis("top").set_xticks(
                list(ticks), list(ticks.values()), rotation=45, ha="left"
            )
        else:
            panel.set_xticks(list(ticks), list(ticks.values()), rotation=45, ha="right")
        panel.set_xlabel(label)
        panel.grid(axis="y", alpha=0.3)
    axes[0].set_ylabel(f"{score_name(score)}, mean ± s.d.")
    axes[-1].legend(*axes[0].get_legend_handles_labels(), loc="upper left", bbox_to_anchor=(1, 1))


def source_ticks(places: dict[str, float]) -> dict[float, str]:
    """Names by their place on an axis. Those that would be printed over each other share a tick."""
    room = (max(places.values()) - min(places.values())) * 0.04
    ticks: dict[float, list[str]] = {}
    for source, place in sorted(places.items(), key=lambda item: item[1]):
        near = next((tick for tick in ticks if place - tick <= room), place)
        ticks.setdefault(near, []).append(terminal(source))
    return {place: ", ".join(names) for place, names in ticks.items()}


def _percent(row: SystemScores, score: str) -> tuple[float, float]:
    return 100 * row.means[score], 100 * row.deviations.get(score, 0)


def qualities(table: Table, tables: list[Table]) -> list[Quality]:
    """From the one treebank that covers the most of `table`'s sources, if that is two or more."""
    if not any(row.model for row in table.rows):
        return []
    probed = [
        (probes, {source: row for source in table.sources if (row := _probed(source, probes))})
        for probes in tables
        if probes.task == "dependency"
    ]
    if not probed:
        return []
    # Under the paper protocol a probe is told the gold root, which no classifier's trees are.
    probes, rows = max(probed, key=lambda pair: (len(pair[1]), pair[0].protocol != "paper"))
    by_score = {
        score: {source: row.means[score] for source, row in rows.items() if score in row.means}
        for score in _SCORES
    }
    return [
        Quality(probes.title, score, means) for score, means in by_score.items() if len(means) > 1
    ]


def _probed(source: str, probes: Table) -> SystemScores | None:
    """A source that was probed with several settings is left out, as its row is not known."""
    for name in (source, *_SAME_ARCS.get(source, ())):
        if len(rows := [row for row in probes.rows if row.trees == name]) == 1:
            return rows[0]
    return None
