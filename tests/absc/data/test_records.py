"""Columns, offsets and labels, which all tables share, and files of raw reviews."""

import csv
import io
import json

import pytest

from absc.data.reading import SentimentFile
from trees import InputError

HEADER = "text,aspect,label\n"


def table(*rows, delimiter=","):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows(rows)
    return content.getvalue()


@pytest.mark.parametrize(
    ("encoding", "text", "aspect"),
    [
        ("cp1250", "Zupa była świetna, ale obsługa już nie.", "obsługa"),
        ("iso8859-2", "Zupa była świetna, ale obsługa już nie.", "obsługa"),
        ("gbk", "这里的服务员很周到，但是菜太咸了。", "服务员"),
        ("cp1251", "Суп был отличный, но официант грубил.", "официант"),
    ],
)
def test_legacy_encodings(read, encoding, text, aspect):
    content = table(["text", "aspect", "label"], [text, aspect, "good"])
    assert read(content.encode(encoding)) == read(content)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "cell", ["Nice.\ngood{0}good{0}the soup", 'soup\na{0}a{0}1\n"b"{0}b{0}1', ' "Hot" {0} soup']
)
def test_a_quoted_cell_may_hold_anything(read, cell, delimiter):
    text = cell.format(delimiter)
    read(table(["text", "aspect", "label"], [text, "soup", 1], delimiter=delimiter))
    assert [document.text for document in read.documents] == [text]


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        (["from", "to"], ["Ann", "shop@example.org"]),
        (["start", "end"], [9, 17]),
        (["Start"], [2024]),
        (["to"], ["Paris"]),
    ],
)
def test_columns_that_only_sound_like_offsets(read, names, cells):
    rows = [[*cells, "The soup was good.", "soup", 1]] * 3
    found = read(table([*names, "text", "aspect", "label"], *rows))
    assert found == [("The [soup] was good .", "positive")] * len(rows)
    assert "holds no offsets" in read.notes


def test_real_offsets_beside_an_unrelated_column(read):
    content = "from,text,aspect,label,char_start\nAnn,fish or fish,fish,1,8"
    assert read(content) == [("fish or [fish]", "positive")]


@pytest.mark.parametrize(
    ("start", "end", "aspect"),
    [(7, 14, ""), (9, 16, ""), (7, 13, ""), (9, 15, "terrace"), (9, "", "terrace")],
)
def test_offsets_may_count_an_emoji_as_two_or_include_their_end(read, start, end, aspect):
    row = ["😀😀 The terrace was calm", aspect, start, end, 1]
    found = read(table(["text", "aspect", "start", "end", "label"], row))
    assert found == [("😀 😀 The [terrace] was calm", "positive")]


def test_any_column_can_be_named(read):
    content = "text;Was gefiel?;Thema;Urteil;Nr\nignored;fish or fish;fish;1;1\n"
    columns = {"text": "was gefiel?", "aspect": "Thema", "label": "Urteil", "ordinal": "Nr"}
    assert read(content, columns=columns) == [("fish or [fish]", "positive")]
    assert read(HEADER + "a,a,1", columns={"label": None}) == [("[a]", None)]
    with pytest.raises(InputError, match="no column is named 'Note'.*Thema"):
        read(content, columns={**columns, "label": "Note"})
    with pytest.raises(InputError, match="no column holds the text.*--columns text=NAME"):
        read("Opinion,aspect,label\na,a,1")
    with pytest.raises(InputError, match="must be one of text, aspect"):
        read(content, columns={"txet": "a"})


TRIPLES = [("soup", "Conflict"), ("NULL", "positive"), ("tea", "-100"), ("pie", "negative")]


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "".join(f"a {t.lower()},{t},{label}\n" for t, label in TRIPLES),
        json.dumps([{"text": f"a {t.lower()}", "term": t, "label": label} for t, label in TRIPLES]),
        "".join(f"a $T$\n{term}\n{label}\n" for term, label in TRIPLES),
    ],
)
def test_conflict_null_and_padding_in_any_format(read, content):
    rest = [("a [tea]", None), ("a [pie]", "negative")]
    assert read(content) == rest
    assert [[a.reason for a in d.aspects] for d in read.documents[:2]] == [["conflict"], []]
    assert "1 dropped: conflict" in read.notes
    assert "1 dropped: NULL" in read.notes
    assert read(content, labels={"conflict": "mixed"}) == [("a [soup]", "mixed"), *rest]


def test_raw_three_line_text_is_split_as_in_a_table_and_split_text_is_kept(read):
    raw = "We waited (ages). The $T$ wasn't hot, sadly."
    assert read(f"{raw}\nsoup\n1") == read(HEADER + table([raw.replace("$T$", "soup"), "soup", 1]))
    assert read("Mr. Li 's $T$ :-) !\nsoup\n1") == [("Mr. Li 's [soup] :-) !", "positive")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,Review,from\n1,"Good, really.",Ann\n2,,Bo\n3,Bad,Cy\n'),
        ("a.csv", 'Comment\n"Good, really."\n\nBad\n\n'),
        ("a.csv", "text\nGood, really.\n\nBad"),
        ("a.csv", 'Reviews,\n"Good, really.",\n,x\nBad,\n'),
        ("a.csv", 'comments,from,to\n"Good, really.",1,3\n,,\n,0,0\nBad,2,7\n'),
        ("a.jsonl", '{"text": "Good, really."}\n{"text": null}\n{"text": "Bad"}'),
        ("a.jsonl", '{"text": "Good, really."}\n{"id": 2}\n{"text": "Bad"}'),
    ],
)
def test_raw_reviews_give_documents_but_no_examples(write, name, content):
    file = SentimentFile(write(name, content))
    found = [(document.text, document.skipped) for document in file.documents()]
    assert found == [("Good, really.", None), ("", "no text"), ("Bad", None)]
    assert not file.names_aspects
    with pytest.raises(InputError, match="no column holds the aspect.*model=span"):
        list(file)


def test_one_column_keeps_its_delimiters_and_its_empty_cells(write):
    file = SentimentFile(write("a.csv", 'review\na\tb; c, d\n""\n\n'))
    assert [document.text for document in file.documents()] == ["a\tb; c, d", ""]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_an_unknown_header_is_listed_and_not_its_title(read, delimiter):
    content = table(["Survey"], [], ["Name", "Opinion"], ["Ann", "a, b, c"], delimiter=delimiter)
    with pytest.raises(InputError, match="line 4: .*The columns are 'Name, Opinion'"):
        read(content, name="a.csv")


@pytest.mark.parametrize(
    ("content", "advice", "columns"),
    [
        ("text,Target\nGood soup,cats", "'Target', use --columns aspect=null", ["aspect"]),
        ("text,from,to\nGood soup,1,3", "--columns start=null,end=null", ["start", "end"]),
    ],
)
def test_a_column_that_fails_at_once_can_be_ignored(read, write, content, advice, columns):
    with pytest.raises(InputError, match=advice):
        read(content)
    assert not SentimentFile(write("a", content), columns=dict.fromkeys(columns)).names_aspects


def test_a_stray_label_is_named_before_a_mapping_is_asked_for(read):
    with pytest.raises(InputError, match=r"'\(1\)' stands among"):
        read(HEADER + "a,a,1\nb,b,(1)\nc,c,0")


def test_plain_text_is_one_review_a_line(write):
    file = SentimentFile(write("a.txt", "Fine, text, fine.\n\nBad"))
    assert [(d.line, d.text) for d in file.documents()] == [(1, "Fine, text, fine."), (3, "Bad")]
    assert not file.names_aspects


def test_a_row_keeps_every_column_also_when_it_is_skipped(read):
    read("note,text,,note,aspect\n1,a,2,3,a\n4,a,5,6,b\n", skip_invalid=True)
    fields = {"note": "4", "text": "a", "column 3": "5", "note (2)": "6", "aspect": "b"}
    assert (read.documents[1].fields, read.documents[1].skipped) == (fields, "aspect not found")
