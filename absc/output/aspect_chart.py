"""The most mentioned aspects, and the share of each sentiment."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from absc.output.drawing import figure_file, tick_labels

_MOST_ASPECTS = 20
# These stay apart for the colour-blind too.
_COLOURS = {"negative": "#e8845c", "neutral": "#d0d0d0", "positive": "#67a9cf"}


def draw_aspects(path: Path, ranked: Mapping[str, Counter[str]], labels: Sequence[str]) -> None:
    """`ranked` counts each aspect's mentions by label, the most mentioned aspect first."""
    shown = dict(islice(ranked.items(), _MOST_ASPECTS))
    rows, mentions = range(len(shown)), np.array([counts.total() for counts in shown.values()])
    with figure_file(path, (9, 0.3 * len(shown) + 1.8)) as figure:
        sizes, shares = figure.subplots(1, 2, sharey=True, width_ratios=[1, 2])
        sizes.bar_label(sizes.barh(rows, mentions, color="0.45"), padding=3, fmt="{:,.0f}")
        sizes.set_yticks(rows, tick_labels(list(shown)))
        sizes.set(xlabel="Mentions", xlim=(0, 1.25 * mentions.max(initial=1)))
        sizes.set_ylim(max(len(shown), 1) - 0.5, -0.5)
        sizes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        left, bars = np.zeros(len(shown)), []
        for index, label in enumerate(labels):
            share = np.array([counts[label] for counts in shown.values()]) / mentions
            colour = _COLOURS.get(label, f"C{index}")
            bars.append(shares.barh(rows, share, left=left, color=colour))
            texts = [f"{part:.0%}" if part >= 0.08 else "" for part in share]
            shares.bar_label(bars[-1], texts, label_type="center", fontsize=8)
            left = left + share
        shares.set(xlabel="Share of the mentions", xlim=(0, 1))
        shares.xaxis.set_major_formatter(PercentFormatter(1))
        for axes in (sizes, shares):
            axes.spines[["top", "right"]].set_visible(False)
            axes.tick_params(axis="y", length=0)
        if shown:
            names = tick_labels(labels)
            figure.legend(bars, names, loc="outside lower right", ncols=5, frameon=False)
        part = f"The {len(shown)} most mentioned of " if len(shown) < len(ranked) else ""
        figure.suptitle(f"{part}{len(ranked):,} aspects, by predicted sentiment")
