import csv
import datetime
import json
from decimal import Decimal

import openpyxl
import pyarrow.parquet
import pytest
from python_calamine import CalamineWorkbook

from absc.output import parquet, tables, workbook
from trees import InputError

TEXTS = ["=1+1", " @SUM(A1)", "-2+3", "#N/A", 'two\nlines,\t"quoted"', "Crème 👩‍🍳 好", "-1", "007"]


def read_table(path):
    """With each format's own library, and none of absc's readers."""
    if path.suffix == ".xlsx":
        cells = [list(row) for row in openpyxl.load_workbook(path).active.iter_rows()]
        assert not {"f", "e"} & {cell.data_type for row in cells for cell in row}
        header, *rows = ([cell.value for cell in row] for row in cells)
        return [dict(zip(header, row, strict=True)) for row in rows]
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    with path.open(encoding="utf-8-sig", newline="") as file:
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in file]
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("suffix", tables.SUFFIXES)
def test_text_comes_back_as_written_and_never_as_a_formula(tmp_path, suffix):
    path = tmp_path / f"table{suffix}"
    tables.write_table(path, ["=name"], ({"=name": text} for text in TEXTS))
    mark = "'" * (suffix in (".csv", ".tsv"))
    expected = [mark + text for text in TEXTS[:3]] + TEXTS[3:]
    assert [row[mark + "=name"] for row in read_table(path)] == expected


@pytest.mark.parametrize("suffix", tables.SUFFIXES)
def test_any_cell_can_be_written(tmp_path, suffix):
    now = datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC)
    cells = [
        now,
        now.date(),
        [1, "a"],
        {},
        float("nan"),
        2**70 + 1,
        b"\xff",
        "\x1b\ud83d",
        None,
        "",
    ]
    row = {f"c{index}": cell for index, cell in enumerate(cells)}
    tables.write_table(path := tmp_path / f"table{suffix}", list(row), [row])
    (found,) = read_table(path)
    assert (json.loads(str(found["c2"]).replace("'", '"')), int(found["c5"])) == (
        [1, "a"],
        2**70 + 1,
    )
    tables.write_table(path, list(row), [])
    assert read_table(path) == []


def test_parquet_types_hold_for_the_whole_column(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 1)
    rows = [{"number": 1, "mixed": 1}, {"late": [2], "number": 0.5, "mixed": "a"}]
    tables.write_table(path := tmp_path / "t.parquet", ["late", "number", "mixed"], rows)
    assert read_table(path) == [{"late": None, "number": 1.0, "mixed": "1"}, rows[1]]


def test_a_workbook_loses_nothing_past_excels_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 3)
    rows = [{"text": text, "id": 1} for text in ("a", "b", "word" * 10_000)]
    tables.write_table(path := tmp_path / "t.xlsx", ["text", "id"], rows)
    first, second = (list(sheet.values) for sheet in openpyxl.load_workbook(path))
    assert first == [("text", "id"), ("a", 1), ("b", 1)]
    assert second[1][0] + second[1][2] == "word" * 10_000


@pytest.mark.parametrize("suffix", tables.SUFFIXES)
def test_a_failure_leaves_the_old_table(tmp_path, write, suffix):
    def rows():
        yield {"a": 1}
        raise InputError("stop")

    path = write(f"table{suffix}", "old")
    with pytest.raises(InputError, match="stop"):
        tables.write_table(path, ["a"], rows())
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_a_decimal_is_written_as_that_number(tmp_path):
    price, tiny = Decimal("1.10"), Decimal("-0.0000001")
    rows = [{"a": price, "b": {"c": [price, 2]}}, {"a": tiny}, {"a": 3}]
    for suffix in tables.SUFFIXES:
        tables.write_table(tmp_path / f"t{suffix}", ["a", "b"], rows)
    assert (tmp_path / "t.jsonl").read_text().startswith('{"a": 1.10, "b": {"c": [1.10, 2]}}\n')
    cells = [list(row.values()) for row in read_table(tmp_path / "t.csv")]
    assert cells == [["1.10", '{"c": [1.10, 2]}'], ["-0.0000001", ""], ["3", ""]]
    assert read_table(tmp_path / "t.parquet") == [{"b": None} | row for row in rows]
    assert [row["a"] for row in read_table(tmp_path / "t.xlsx")] == [1.1, -1e-7, 3]
    assert openpyxl.load_workbook(tmp_path / "t.xlsx").active["A2"].number_format == "0.00"


@pytest.mark.parametrize(
    "cells",
    [
        [10**18, Decimal("0.5")],
        [Decimal("1E+3"), Decimal("0.25"), 7],
        [Decimal("1E+400"), Decimal("1E-400")],
        [Decimal("0.1234567890123456789012345678901234567891"), 10**18],
        [Decimal("1.5"), 2.5],
    ],
)
@pytest.mark.parametrize("suffix", [".parquet", ".xlsx"])
def test_no_digit_of_a_decimal_is_lost(tmp_path, monkeypatch, cells, suffix):
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 1)
    tables.write_table(path := tmp_path / f"t{suffix}", ["a"], ({"a": cell} for cell in cells))
    assert [Decimal(str(row["a"])) for row in read_table(path)] == cells


@pytest.mark.parametrize("special", ["\x1b", "\r\n", "_x0041_"])
def test_a_long_cell_is_never_split_inside_an_escape(tmp_path, special):
    texts = ["a" * (32_767 - before) + special + "b" for before in range(8)]
    texts += [f"a{special}b", "<r>a</r>"]
    tables.write_table(path := tmp_path / "t.xlsx", ["a"], ({"a": text} for text in texts))
    _, *rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    assert ["".join(row) for row in rows] == texts
