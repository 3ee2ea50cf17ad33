"""Cells in columns, for a terminal."""

from collections.abc import Sequence

from absc.output.escaping import terminal


def aligned(grid: Sequence[Sequence[str]]) -> list[str]:
    """One line a row, with a rule under the first."""
    rows = [list(map(terminal, cells)) for cells in grid]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows]
