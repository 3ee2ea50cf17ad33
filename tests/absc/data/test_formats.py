"""Workbooks, Parquet, gzip, and the formats of researchers' and annotators' tools."""

import gzip
import io
import json
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from absc.data.reading import SentimentFile
from tests.absc.data.conftest import survives_damage
from trees import InputError
from trees.io import textfile

TEXT = "The fish pie wasn't good, but the café was."
WORDS = ["The", "fish", "pie", "was", "n't", "good", ",", "but", "the", "café", "was", "."]
EXPECTED = [
    ("The [fish pie] was n't good , but the café was .", "negative"),
    ("The fish pie was n't good , but the [café] was .", "positive"),
]
ROWS = [
    {"id": 7, "sentence": TEXT, "term": "fish pie", "polarity": "negative", "from": 4, "to": 12},
    {"id": 7, "sentence": TEXT, "term": "café", "polarity": "positive", "from": 34, "to": 38},
]
SPANS = [[row["from"], row["to"], row["polarity"]] for row in ROWS]
REGIONS = [{"start": a, "end": b, "text": TEXT[a:b], "labels": [label]} for a, b, label in SPANS]
TOKENS = {
    "token": WORDS,
    "sentence": TEXT,
    "head": ["3", "3", "6", "6", "6", "0", "6", "11", "10", "11", "6", "6"],
    "deprel": list("abcdefghijkl"),
    "aspects": [
        {"term": ["fish", "pie"], "from": 1, "to": 3, "polarity": "negative"},
        {"term": ["café"], "from": 9, "to": 10, "polarity": "positive"},
    ],
}
TRIPLETS = "[([1, 2], [4, 5], 'NEG'), ([9], [10], 'POS'), ([1, 2], [3, 5], 'NEG')]"


def workbook(*sheets):
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(list(row))
    book.save(content)
    return content.getvalue()


def parquet(rows):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), content)
    return content.getvalue()


def atepc(*labels):
    tags = {1: f"B-ASP {labels[0]}", 2: f"I-ASP {labels[0]}", 9: f"B-ASP {labels[1]}"}
    return "".join(f"{word} {tags.get(n, 'O -100')}\n" for n, word in enumerate(WORDS))


FILES = [
    ("Excel", workbook([["Notes"]], [["Review"], [], ROWS[0], *(row.values() for row in ROWS)])),
    ("Parquet", parquet(ROWS)),
    ("Parquet", parquet([{"text": TEXT, "aspects": [{**row, "sentence": None} for row in ROWS]}])),
    ("JSON Lines", gzip.compress("\n".join(map(json.dumps, ROWS)).encode("utf-16"), mtime=0)),
    ("JSON", json.dumps(ROWS)),
    ("JSON", json.dumps({"a": ROWS[0], "b": ROWS[1]}, indent=4)),
    ("token JSON", json.dumps([TOKENS], indent=1)),
    ("token JSON Lines", json.dumps(TOKENS)),
    ("ASTE", f"{' '.join(WORDS)}####{TRIPLETS}\n"),
    ("ATEPC", atepc("Negative", -100) + "\n" + atepc(-999, "Positive")),
    ("inline tags", "The [ASP]fish pie[ASP] wasn't good, but the [ASP]café[ASP] was. !sent! -1, 1"),
    ("JSON Lines", json.dumps({"text": TEXT, "Comments": [], "label": SPANS})),
    ("JSON Lines", json.dumps({"text": TEXT, "entities": [
        {"start_offset": a, "end_offset": b, "label": label} for a, b, label in SPANS
    ]})),
    ("JSON", json.dumps([{"text": TEXT, "label": REGIONS}])),
    ("JSON", json.dumps([{"data": {"text": TEXT}, "annotations": [
        {"result": [{"value": region} for region in [*REGIONS, {"choices": ["ok"]}]]},
        {"result": [{"value": REGIONS[0]}]},
    ]}])),
]  # fmt: skip


@pytest.mark.parametrize(("name", "content"), FILES, ids=[name for name, _ in FILES])
def test_every_format_gives_the_same_examples(read, name, content):
    assert read(content) == EXPECTED
    assert read.format == name


def test_what_the_research_formats_bring(read):
    read(json.dumps({"a": ROWS[0], "b": {**ROWS[1], "term": "caffe", "from": 33, "to": 37}}))
    assert [(d.fields["key"], d.fields["id"]) for d in read.documents] == [("a", 7), ("b", 7)]
    assert read.documents[1].examples()[0].aspect_words == ("café",)
    assert "1 kept by their offsets, which hold other text" in read.notes

    read(f"{' '.join(WORDS)}####{TRIPLETS}")
    (document,) = read.documents
    spans = [span for opinion in document.opinions for span in opinion.opinion_spans]
    assert {document.text[start:end] for start, end in spans} == {"n't good", "was", "good"}
    read("a b c####[([0], [1], 'POS'), ([0], [2], 'NEG')]\nd####[([0], [0], 'POS')]")
    triplets = [(opinion.opinion_spans, opinion.label) for opinion in read.documents[0].opinions]
    assert triplets == [(((2, 3),), "positive"), (((4, 5),), "negative")]

    broken = [{**TOKENS, "head": heads} for heads in ([0, *range(11)], [2, 1] * 6)]
    read(json.dumps([TOKENS, *broken]))
    given, joined, cyclic = (document.examples()[0].tree for document in read.documents)
    assert (given.heads[:6], given.labels) == ((2, 2, 5, 5, 5, -1), tuple("abcdefghijkl"))
    assert (joined.heads[:3], cyclic) == ((-1, 0, 0), None)
    assert "1 kept without a tree" in read.notes


def test_a_time_that_python_cannot_hold_comes_as_text(read):
    read(parquet([{**ROWS[0], "time": pyarrow.scalar(1, pyarrow.timestamp("ns"))}]))
    assert str(read.documents[0].fields["time"]) == "1970-01-01 00:00:00.000000001"


def test_the_records_of_a_json_document_are_numbered(read):
    assert read(json.dumps(ROWS * 20, indent=1)) == EXPECTED * 20
    assert [document.line for document in read.documents] == list(range(1, 41))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(ROWS, indent=1)[:-2], "line 17: this is not valid JSON"),
        (json.dumps([{**ROWS[0], "term": "soup"}]), "hold 'fish pie', not 'soup'"),
        (json.dumps([{**TOKENS, "token": ["a"]}]), "fit none of the text's 1 words"),
        ("a b####[([0], [1], 'POS')]\na b####[([2], [1], 'POS')]", "line 2: .* not among"),
        ("a b####[([0], [1], 'POS')]\na b####[open('x')]", "line 2: expected a text, ####"),
        ("a O -100\nb B-ASP 1\nc\n", "line 3: expected a word"),
        ("The [B-ASP]soup was cold", "line 1: .* do not pair up"),
        ("[ASP]a[ASP] [ASP]b[ASP] $LABEL$ Positive", "2 tagged aspects, but 1 labels"),
        ('{"text": "😀好菜好", "label": [[2, 3, "x"]]}', "'菜', or '好' if they count an emoji"),
        (workbook([["Title"], ["Name", "Opinion"], ["a", "b"]]), "the text.*Name, Opinion"),
        (FILES[1][1][:-9], "cannot be read as Parquet"),
        (FILES[3][1][:-9], "damaged gzip"),
        (b"\xd0\xcf\x11\xe0", "cannot be read as a workbook.*encrypted"),
    ],
    ids=lambda value: "" if len(value) > 50 else None,
)
def test_errors_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"file\.txt.*{message}"):
        read(content)


def test_the_size_limit_holds_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(textfile, "MAX_FILE_BYTES", 50_000)
    rows = [{"text": "fish " + "a" * 1000, "aspect": "fish"}] * 100
    sheet = [rows[0], *([f"{row['text']} {n}", "fish"] for n, row in enumerate(rows))]
    for content in (gzip.compress(json.dumps(rows).encode()), workbook(sheet), parquet(rows)):
        assert len(content) < 10_000
        with pytest.raises(InputError, match="over the limit of 1 GiB, packed or unpacked"):
            read(content)


def test_a_workbook_cannot_expand_entities_of_its_own(read):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(FILES[0][1])) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            entity = b'<!DOCTYPE a [<!ENTITY a "ha">]><worksheet'
            content = old.read(name).replace(b"<worksheet", entity)
            new.writestr(name, content.replace(b"good", b"&a;"))
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read(changed.getvalue())


@given(file=st.sampled_from(FILES), at=st.integers(0, 9999), noise=st.binary(max_size=3))
def test_a_damaged_file_gives_sound_examples_or_a_clear_error(tmp_path_factory, file, at, noise):
    content = file[1] if isinstance(file[1], bytes) else file[1].encode()
    assert survives_damage(tmp_path_factory.getbasetemp(), content, at, noise)


def test_a_labelling_tools_span_may_cut_a_word(write):
    file = SentimentFile(write("a.jsonl", '{"text": "The soupwas hot", "label": [[4, 8, "good"]]}'))
    assert [(e.words, e.aspect) for e in file] == [(("The", "soup", "was", "hot"), (1, 2))]
    assert file.read_log.counts == {"kept by their offsets, which cut a word": 1}


def test_xml_keeps_its_categories_and_implicit_aspects_and_gives_one_example_an_aspect(read):
    soup = 'target="soup" from="4" to="8" polarity="positive"'
    content = f"""<sentences><sentence><text>The soup was hot and cheap.</text>
    <Opinion {soup} category="FOOD#QUALITY"/><Opinion {soup} category="FOOD#PRICES"/>
    <Opinion target="NULL" from="0" to="0" polarity="negative" category="SERVICE#GENERAL"/>
    <aspectCategory category="price" polarity="positive"/></sentence></sentences>"""
    assert read(content) == [("The [soup] was hot and cheap .", "positive")]
    assert [(o.start, o.category, o.label) for o in read.documents[0].opinions] == [
        (4, "FOOD#QUALITY", "positive"),
        (4, "FOOD#PRICES", "positive"),
        (None, "SERVICE#GENERAL", "negative"),
        (None, "price", "positive"),
    ]


def test_xml_knows_its_lines_past_65535(read):
    sentence = '<sentence>\n<text>Tea</text><aspectTerm from="0" to="3" polarity="positive"/>'
    read("<sentences>" + "\n" * 70_000 + f"{sentence}\n</sentence></sentences>")
    assert (read.documents[0].line, read.documents[0].opinions[0].line) == (70_001, 70_002)
