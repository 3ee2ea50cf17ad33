"""How good each tree source is, from the probes that stand in the same report."""

from dataclasses import dataclass

from absc.reports.tables import Row, Table

_SCORES = ("uuas", "far_edges")  # Undirected, as the models read trees.
_SAME_ARCS = {"position": ("left_chain", "right_chain")}


@dataclass(frozen=True)
class Quality:
    title: str  # Of the probes' table.
    score: str
    by_source: dict[str, float]


def qualities(table: Table, tables: list[Table]) -> list[Quality]:
    """From the one treebank that covers the most of `table`'s sources, if that is two or more."""
    if not any(row.model for row in table.rows):
        return []
    found = [
        (probes, {source: row for source in table.sources if (row := _probed(source, probes))})
        for probes in tables
        if probes.task == "dependency"
    ]
    if not found:
        return []
    # Under the paper protocol a probe is told the gold root, which no classifier's trees are.
    probes, rows = max(found, key=lambda pair: (len(pair[1]), pair[0].protocol != "paper"))
    by_score = {
        score: {source: row.means[score] for source, row in rows.items() if score in row.means}
        for score in _SCORES
    }
    return [Quality(probes.title, score, own) for score, own in by_score.items() if len(own) > 1]


def _probed(source: str, probes: Table) -> Row | None:
    """A source that was probed with several settings is left out, as its row is not known."""
    for name in (source, *_SAME_ARCS.get(source, ())):
        if len(rows := [row for row in probes.rows if row.trees == name]) == 1:
            return rows[0]
    return None
