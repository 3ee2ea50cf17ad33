"""`Analysis`: reviews with their opinions, counts and report."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from absc.analysis.counts_table import counts_table
from absc.analysis.outputs import Outputs
from absc.analysis.page import notebook_view, write_page
from absc.analysis.summary import Source, Summarizer, Summary
from absc.data.formats.predictions import NUMBER, TOTAL
from absc.data.labels import whole_number
from absc.output.overwriting import record_output
from absc.output.tables import Rows, write_json_lines, write_table

log = logging.getLogger(__name__)


class Analysis:
    """What `absc.analyze` found. It shows itself in a notebook."""

    def __init__(
        self, sources: Sequence[Source], summarizer: Summarizer, inputs: Sequence[Path] = ()
    ) -> None:
        self._sources, self._summarizer, self._inputs = sources, summarizer, inputs

    @cached_property
    def summary(self) -> Summary:
        """The topics and counts, which are worked out when they are first needed."""
        return self._summarizer.summary(self._sources)

    @cached_property
    def opinions(self) -> list[dict[str, object]]:
        """The rows of `absc predict --out`: one for each opinion, or for a text with none."""
        columns, rows = self._table("", has_topics=True)
        return [{name: row.get(name) for name in columns} for row in rows]

    @cached_property
    def counts(self) -> list[dict[str, object]]:
        """The rows of `--counts`: one for each topic and theme, in all and in each group."""
        return list(counts_table(self.summary)[1])

    def write_report(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the report as one HTML page.

        Args:
            overwrite: also replace a file that absc did not write.
        """
        self.write(Outputs.of(report=path, overwrite=overwrite))

    def save_themes(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the topics and themes as YAML, which `topics=` applies to other reviews."""
        self.write(Outputs.of(themes=path, overwrite=overwrite))

    def write(self, outputs: Outputs) -> None:
        """Write each of the outputs, whole or not at all."""
        outputs.check(self._inputs)
        has_topics = outputs.is_summed_up
        if outputs.stream:
            write_json_lines(outputs.stream, *self._table(".jsonl", has_topics))
        if outputs.out:
            write_table(outputs.out, *self._table(outputs.out.suffix.lower(), has_topics))
            record_output(outputs.out)
        if outputs.counts:
            write_table(outputs.counts, *counts_table(self.summary))
            record_output(outputs.counts)
        if outputs.report:
            write_page(outputs.report, self.summary)
            record_output(outputs.report)
        if outputs.themes:
            self.summary.grouping.topic_file().write(outputs.themes)
            record_output(outputs.themes)
        if outputs.paths:
            log.info("Wrote %s", ", ".join(map(str, outputs.paths)))

    def __repr__(self) -> str:
        return f"<Analysis of {self.summary.source}: {self.summary.sizes}>"

    def _repr_html_(self) -> str:
        return notebook_view(self.summary)

    def _table(self, suffix: str, has_topics: bool) -> tuple[list[str], Rows]:
        """The rows of all the sources as one table, for the format that `suffix` names."""
        grouping = self.summary.with_topics if has_topics else None
        tables = [
            source.table(suffix, grouping and map(grouping, source.documents()))
            for source in self._sources
        ]
        if len(tables) == 1:
            return tables[0]
        columns = list(dict.fromkeys(name for names, _ in tables for name in names))
        return columns, self._numbered_on([rows for _, rows in tables])

    def _numbered_on(self, tables: list[Rows]) -> Iterator[dict[str, object]]:
        """Each table's reviews count on from those of the table before."""
        totals = [source.total for source in self._sources]
        for place, rows in enumerate(tables):
            before, total = sum(totals[:place]), sum(totals)
            for row in rows:
                number = whole_number(str(row.get(NUMBER)))
                yield {**row, NUMBER: before + number, TOTAL: total} if number else dict(row)
