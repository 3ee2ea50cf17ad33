"""`absc inspect` on MAMS's training set and on ten copies of it, in each format, and on archives
that unpack past the limit."""

import csv
import gzip
import json
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from absc.corpora import downloads
from absc.data.reading import SentimentFile
from absc.document import Document
from absc.output.tables import write_table
from benchmarks.light_commands import run
from trees.io.textfile import MAX_FILE_BYTES


def write_copies(folder: Path, times: int) -> None:
    source = downloads.fetch("mams/train.xml")
    body = source.read_text().partition("<sentences>")[2].partition("</sentences>")[0]
    (folder / "mams.xml").write_text(f"<sentences>{body * times}</sentences>")
    documents = list(SentimentFile(source).documents())
    rows = [
        {"text": d.text, "aspect": d.text[a.start : a.end], "label": a.label, "start": a.start}
        for d in documents
        for a in d.aspects
    ] * times
    for suffix in ("jsonl", "xlsx", "parquet"):
        write_table(folder / f"mams.{suffix}", list(rows[0]), rows)
    with (folder / "mams.csv").open("w", newline="") as table:
        csv.writer(table).writerows([list(rows[0]), *(row.values() for row in rows)])
    (folder / "mams.csv.gz").write_bytes(gzip.compress((folder / "mams.csv").read_bytes()))
    (folder / "keyed.json").write_text(json.dumps(dict(enumerate(rows)), indent=4))
    (folder / "tokens.json").write_text(json.dumps(list(map(_tokens, documents)) * times, indent=4))
    for name, form in _LINE_FORMATS.items():
        (folder / name).write_text("".join(map(form, documents)) * times)


def _tokens(document: Document) -> dict[str, Any]:
    words = document.examples()[0].words
    aspects = [
        {"term": e.aspect_words, "from": e.aspect[0], "to": e.aspect[1], "polarity": e.label}
        for e in document.examples()
        if e.words == words  # Not so for the few aspects that end inside a word.
    ]
    tags = {"pos": ["NN"] * len(words), "deprel": ["dep"] * len(words)}
    return {"token": words, "head": list(range(len(words))), **tags, "aspects": aspects}


def _aste(document: Document) -> str:
    record = _tokens(document)
    triplets = [([*range(a["from"], a["to"])], [0], a["polarity"]) for a in record["aspects"]]
    return f"{' '.join(record['token'])}####{triplets}\n"


def _three_line(document: Document) -> str:
    return "".join(
        f"{' '.join([*e.words[: e.aspect[0]], '$T$', *e.words[e.aspect[1] :]])}\n"
        f"{' '.join(e.aspect_words)}\n{e.label}\n"
        for e in document.examples()
    )


def _inline(document: Document) -> str:
    text = document.text
    return "".join(
        f"{text[: a.start]}[B-ASP]{text[a.start : a.end]}[E-ASP]{text[a.end :]} $LABEL$ {a.label}\n"
        for a in document.aspects
    )


def _atepc(document: Document) -> str:
    lines = []
    for example in document.examples():
        tags = dict.fromkeys(range(*example.aspect), f"I-ASP {example.label}")
        tags[example.aspect[0]] = f"B-ASP {example.label}"
        lines += [f"{word} {tags.get(n, 'O -100')}\n" for n, word in enumerate(example.words)]
        lines.append("\n")
    return "".join(lines)


def _doccano(document: Document) -> str:
    spans = [[aspect.start, aspect.end, aspect.label] for aspect in document.aspects]
    return json.dumps({"text": document.text, "label": spans}) + "\n"


_LINE_FORMATS = {
    "mams.seg": _three_line,
    "mams.inference": _inline,
    "mams.atepc": _atepc,
    "aste.txt": _aste,
    "doccano.jsonl": _doccano,
}


def write_oversized(folder: Path) -> None:
    """Small files that hold twice the limit."""
    text = "fish " * 2000
    lines, count = f"{text},fish\n".encode() * 100, 2 * MAX_FILE_BYTES // len(text)
    (folder / "big.csv.gz").write_bytes(gzip.compress(lines) * (count // 100))
    write_table(folder / "big.xlsx", ["text", "aspect"], [])
    with (
        zipfile.ZipFile(folder / "big.xlsx", "a", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/worksheets/sheet2.xml", "w", force_zip64=True) as sheet,
    ):
        for _ in range(count // 100):
            sheet.write(lines)
    rows = [{"text": text, "aspect": "fish"}] * count
    write_table(folder / "big.parquet", ["text", "aspect"], rows)


def main() -> None:
    # Another process writes the files, as a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as writer:
        one, ten, oversized = (Path(tempfile.mkdtemp(dir=scratch)) for _ in range(3))
        writer.submit(write_copies, one, 1).result()
        writer.submit(write_copies, ten, 10).result()
        print("file            CPU s at 1x  at 10x   ratio  MB at 10x")
        for file in sorted(one.iterdir()):
            small, large = run("inspect", file), run("inspect", ten / file.name)
            figures = (small.cpu_seconds, large.cpu_seconds, large.cpu_seconds / small.cpu_seconds)
            columns = "".join(f"{figure:8.1f}" for figure in figures)
            print(f"{file.name:19}{columns}{large.megabytes:11.0f}", flush=True)
        writer.submit(write_oversized, oversized).result()
        for file in sorted(oversized.iterdir()):
            cost = run("inspect", file, status=1)
            print(f"{file.name:15} refused in {cost.cpu_seconds:.1f} s and {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
