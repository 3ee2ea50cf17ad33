"""From an export to its counts with the ready model, and back from the table that it wrote."""

import errno
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas
import pytest

import absc
from absc.inference import predictor
from absc.output import workbook
from absc.output.tables import SUFFIXES
from tests import EXPORTS
from tests.absc.analysis.tables import predictions, review
from tests.absc.analysis.test_summarize import KIND, REVIEWS, RUDE, counted
from tests.absc.cli.test_predict import load, printed, save

ALL = "(all topics)"
SOUP, CAKE = "The soup was cold.", "The cake was lovely."
TEXTS = [
    *(SOUP, SOUP, CAKE, "", "N/A", "We came on a Monday.", "=The staff were rude.\nGreat coffee!"),
    "ድንቅ መተግበሪያ ነው በጣም ወድጄዋለሁ",
    f"{SOUP} {'-' * 40_000} {CAKE}",
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_written_table_gives_the_counts_of_the_run_that_wrote_it(cli, suffix, seed, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 20)
    draw = random.Random(f"{suffix}{seed}")
    rows = [
        [
            draw.choice("abc"),
            draw.choice(["2.1", "2.10", "3.0", "", "=1"][: draw.randint(3, 5)]),
            f"2024-0{draw.randint(1, 3)}-13 10:00:0{draw.randint(0, 1)}",
            *draw.choices(TEXTS, [5] * (len(TEXTS) - 1) + [1], k=2),
        ]
        for _ in range(25)
    ]
    save("a.csv", ["label", "version", "at", "title", "body"], *rows, *rows[:3])
    options = "--by=version", "--by=label", "--over=at:month"
    cli("predict", "a.csv", f"--out=b{suffix}", "--counts=c.csv", *options)
    cli("summarize", f"b{suffix}", "--counts=d.csv", *options)
    assert load("c.csv") == load("d.csv") != []
    assert {"2.1", "2.10"} <= {row["group"] for row in load("d.csv")}


def test_a_review_in_several_columns_counts_once(cli):
    cli("predict", EXPORTS / "pros_cons.csv", "--out=b.csv", "--counts=c.csv", "--by=shop")
    assert counted("c.csv")[ALL, ""] == [4, 4, 4, 4]
    first = [row for row in load("b.csv") if row["review_number"] == "1"]
    assert list(dict.fromkeys(row["column"] for row in first)) == ["pros", "cons", "comments"]
    assert all(row["text"] == row[row["column"]] for row in load("b.csv"))


@pytest.mark.parametrize(
    ("name", "options", "groups"),
    [
        ("placeholders.csv", ["--by=shop"], {"": 4, "A": 2, "B": 2}),
        ("repeated_rows.csv", ["--by=shop"], {"": 4, "north": 2, "south": 2}),
        ("nested_list.json", ["--by=title"], {"": 3, "Corner Cafe": 2, "Dock Grill": 1}),
        ("appstore_feed.json", ["--over=updated:month"], {"": 2, "2024-03": 1, "2024-04": 1}),
        ("pandas_json.json", ["--over=at:month"], {"": 3, "2024-03": 1, "2024-04": 2}),
        ("date_format.csv", ["--over=date:year"], {"": 3, "2023": 2, "2024": 1}),
        ("date_relative.csv", ["--over=date", "--as-of=2025-06-30"], {"": 3, "2024": 1, "2025": 2}),
    ],
)
def test_each_export_gives_its_groups(cli, name, options, groups):
    cli("predict", EXPORTS / name, "--counts=c.csv", *options)
    assert {g: row[0] for (topic, g), row in counted("c.csv").items() if topic == ALL} == groups


def test_equal_texts_in_a_json_array_stay_apart(cli, write):
    cli("predict", write("a.json", json.dumps([{"text": SOUP}] * 3)), "--out=b.csv")
    cli("summarize", "b.csv", "--counts=c.csv")
    assert counted("c.csv")[ALL, ""] == [3, 3, 3, 0]


def test_a_translation_is_read_without_its_original(cli):
    rows = printed(cli("predict", EXPORTS / "google_translated.csv"))
    assert [row["text"][row["start"] : row["end"]] for row in rows] == [
        *("coffee", "staff", "room", "breakfast", "tea")
    ]


def test_unticked_options_and_garbled_text_give_no_opinion(cli):
    labels = {row["label"] for row in printed(cli("predict", EXPORTS / "unticked_boxes.csv"))}
    assert labels - {"neutral"} == {"positive"}
    skipped = [row["skipped"] for row in printed(cli("predict", EXPORTS / "garbled_foreign.csv"))]
    assert skipped == ["a garbled encoding", "a garbled encoding", None]


def test_extract_many_takes_a_column_with_empty_cells_and_no_table():
    model, frame = absc.load(), pandas.DataFrame({"review": [SOUP, None, "NULL"]}, index=[7, 8, 9])
    for column in (frame["review"], frame["review"].astype("string")):
        assert list(map(len, model.extract_many(column))) == [1, 0, 0]
    with pytest.raises(absc.InputError, match="one column"):
        model.extract_many(frame)


def test_a_corrected_topic_is_kept_unless_topics_are_given(cli, write):
    cli(
        "summarize", predictions("a.csv", [review(RUDE), review(KIND), review(KIND)]), "--out=b.csv"
    )
    rows = load("b.csv")
    rows[0]["topic"], rows[1]["topic"] = "Manners", "manners "
    save("c.csv", list(rows[0]), *(row.values() for row in rows))
    cli("summarize", "c.csv", "--counts=d.csv")
    assert {topic.lower(): row[1] for (topic, _), row in counted("d.csv").items()} == {
        "manners": 2,
        "staff": 1,
        ALL: 3,
    }
    cli("summarize", "c.csv", "--counts=d.csv", "--topics", write("t.yaml", "people: [staff]"))
    assert counted("d.csv")["people", ""][1] == 3


def test_a_text_that_was_corrected_in_one_row_is_still_one_review(cli):
    rows = load(predictions("a.csv", [review(RUDE, KIND)]))
    rows[1]["text"] += " Really."
    cli("summarize", save("b.csv", list(rows[0]), *(r.values() for r in rows)), "--counts=c.csv")
    assert counted("c.csv")[ALL, ""] == [1, 1, 1, 1]


def test_tables_that_were_joined_without_their_headers_count_in_full(cli):
    tables = [load(predictions("a.csv", [review(one), review(one, one)])) for one in (RUDE, KIND)]
    save("b.csv", list(tables[0][0]), *(row.values() for table in tables for row in table))
    assert "left in the table" not in cli("summarize", "b.csv", "--counts=c.csv").err
    assert counted("c.csv")[ALL, ""] == [4, 4, 2, 2]


def test_the_page_says_how_many_reviews_a_filtered_table_holds(cli):
    rows = [row for row in load(predictions("a.csv", REVIEWS)) if row["label"] == "negative"]
    cli("summarize", save("b.csv", list(rows[0]), *(r.values() for r in rows)), "--out=b.html")
    assert "3 of the file’s 6 reviews" in Path("b.html").read_text("utf-8")


def test_a_stray_date_is_counted_apart(cli):
    days = [f"2025-{1 + n % 12:02}-15" for n in range(60)]
    file = predictions("a.csv", [review(RUDE, date=day) for day in (*days, "2052-03-15")])
    assert "'2052-03-15'" in cli("summarize", file, "--over=date:month", "--out=b.html").err
    page = Path("b.html").read_text("utf-8")
    assert "2025-01 to 2025-12" in page
    assert "1 review</a> had a date far from all the others" in page


def test_an_input_that_changes_during_the_work_is_an_error(cli, monkeypatch):
    def rewriting(self, chunk):
        save("a.csv", ["review"], *[[CAKE]] * 4)
        return [[] for _ in chunk]

    monkeypatch.setattr(predictor, "_CHUNK", 2)
    monkeypatch.setattr(predictor.Predictor, "_extract", rewriting)
    save("a.csv", ["review"], *[[SOUP]] * 4)
    assert "a.csv changed while" in cli("predict", "a.csv", "--out=b.csv", code=1).err
    assert not Path("b.csv").exists()


@pytest.mark.parametrize("name", ["b.html", *(f"b{suffix}" for suffix in SUFFIXES)])
def test_a_full_disk_gives_one_line_and_leaves_the_old_file(tmp_path, name):
    """A limit on the size of files fails a write as a full disk does."""
    resource = pytest.importorskip("resource")
    predictions(tmp_path / "a.csv", REVIEWS)
    (tmp_path / name).write_text("old")
    command = [sys.executable, "-m", "absc", "summarize", "a.csv", f"--out={name}", "--overwrite"]
    limit = resource.RLIMIT_FSIZE, (1000, 1000)
    done = subprocess.run(
        command,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(*limit),
    )
    assert done.returncode == 1
    # A report says which languages were read, and their model is unpacked to a temporary file.
    full = tempfile.gettempdir() if name == "b.html" else name
    assert done.stderr.splitlines()[1:] == [f"Error: {full}: {os.strerror(errno.EFBIG)}."]
    assert (tmp_path / name).read_text() == "old"
    assert not list(tmp_path.glob(".*"))


def test_a_workbook_that_another_program_has_open_is_found_before_the_work(cli, monkeypatch):
    """As on Windows, where opening it for writing is refused."""
    cli("predict", save("a.csv", ["review"], [SOUP]), "--out=b.xlsx")
    opener = Path.open

    def locked(path, mode="r", *arguments, **options):
        if path.name == "b.xlsx" and mode != "rb":
            raise PermissionError(errno.EACCES, "Permission denied")
        return opener(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", locked)
    monkeypatch.setattr("absc.inference.loading.locate_run", None)
    assert "another program has it open" in cli("predict", "a.csv", "--out=b.xlsx", code=1).err


def test_the_progress_is_removed_only_once_its_lock_is_closed(cli, monkeypatch):
    from filelock import FileLock

    from absc.inference import progress

    def remove(folder, rmtree=progress.shutil.rmtree):
        with FileLock(folder / "progress.lock").acquire(blocking=False):
            removed.append(folder.name)
        rmtree(folder)

    removed = []
    monkeypatch.setattr(progress.shutil, "rmtree", remove)
    cli("predict", save("a.csv", ["review"], [SOUP]), "--out=b.csv")
    assert removed == ["b.csv.partial"]


def test_a_folder_without_permission_is_tried_once(cli, monkeypatch):
    def refuse(path, **_):
        tried.append(path)
        raise PermissionError(errno.EACCES, "Permission denied")

    tried = []
    monkeypatch.setattr(Path, "touch", refuse)
    assert "Cannot write b.csv: Permission denied." in cli("sample", "b.csv", code=1).err
    assert len(tried) == 1
