"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow
import pyarrow.parquet

from absc.data.columns import Columns, distinct
from absc.data.formats import nested
from absc.data.formats.grid import Row
from absc.data.read_log import ReadLog
from trees.errors import InputError, first_line
from trees.io.textfile import require_size

_BATCH_ROWS = 128


class Table(nested.Table):
    """A Parquet file. A row's line is its number, from 1."""

    format = "Parquet"

    def __init__(self, columns: Columns, read_log: ReadLog, limit: int | None) -> None:
        self._limit, read_log.place = limit, "record"
        super().__init__(columns, read_log)

    def records(self, read_log: ReadLog) -> Iterator[Row]:
        path = read_log.path
        try:
            with path.open("rb") as stream:
                file = pyarrow.parquet.ParquetFile(stream)
                _check_size(path, file, self._limit)
                names, line = distinct(file.schema_arrow.names), 0
                for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                    for cells in zip(*map(_values, batch.columns), strict=True):
                        line += 1
                        yield Row(line, dict(zip(names, cells, strict=True)))
        except InputError:
            raise
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(f"{path} cannot be read as Parquet ({first_line(error)}).") from error


def _values(column: pyarrow.Array) -> list[object]:
    try:
        return column.to_pylist()
    except (ValueError, OverflowError):  # Python's times have no nanoseconds, and end in 9999.
        return column.cast(pyarrow.string()).to_pylist()


def _check_size(path: Path, file: pyarrow.parquet.ParquetFile, limit: int | None) -> None:
    metadata = file.metadata
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    require_size(
        path, max(sum(group.total_byte_size for group in groups), metadata.num_rows), limit
    )
    # That counts a repeated value once, so the rows themselves must be measured too.
    size = 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        size += batch.nbytes
        require_size(path, size, limit)
