"""Writing Parquet, which must know each column's type before the first row."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path

import pyarrow
import pyarrow.parquet

from absc.output.escaping import as_text
from absc.output.spool import Spool

_BATCH_ROWS = 4096


def write_parquet(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The rows wait in a scratch file until their types are known. A mixed column is text."""
    waiting, types = Spool(rows), [pyarrow.null()] * len(columns)

    def by_column() -> Iterator[list[Sequence[object]]]:
        return (list(zip(*batch, strict=True)) for batch in waiting.batches(_BATCH_ROWS))

    for settle in (_widened, _confirmed):
        for batch in by_column():
            types = [settle(*pair) for pair in zip(types, batch, strict=True)]
    schema = pyarrow.schema(zip(columns, types, strict=True))
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in by_column():
            arrays = [_array(*pair) for pair in zip(types, batch, strict=True)]
            writer.write_batch(pyarrow.record_batch(arrays, schema=schema))


def _widened(known: pyarrow.DataType, cells: Sequence[object]) -> pyarrow.DataType:
    kinds = {type(cell) for cell in cells if cell is not None}
    if len(kinds) > 1 and kinds not in ({int, float}, {int, Decimal}):
        return pyarrow.string()
    try:
        schemas = [pyarrow.schema([("", type_)]) for type_ in (known, pyarrow.array(cells).type)]
        (widened,) = pyarrow.unify_schemas(schemas, promote_options="permissive").types
    except (pyarrow.ArrowException, OverflowError, TypeError, UnicodeError):
        return pyarrow.string()
    return pyarrow.string() if "struct<>" in str(widened) else widened  # Parquet has no `{}`.


def _confirmed(type_: pyarrow.DataType, cells: Sequence[object]) -> pyarrow.DataType:
    """Arrow widens some types to one that cannot take their values, as a decimal to a float."""
    try:
        _array(type_, cells)
    except (pyarrow.ArrowException, TypeError):
        return pyarrow.string()
    return type_


def _array(type_: pyarrow.DataType, cells: Sequence[object]) -> pyarrow.Array:
    if type_ == pyarrow.string():
        cells = [None if c is None else as_text(c).encode(errors="backslashreplace") for c in cells]
    return pyarrow.array(cells, type_)
