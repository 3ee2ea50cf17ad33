import csv
import io
import json
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absc.data.reading import SentimentFile
from tests.absc.data.conftest import marked, survives_damage
from trees import InputError
from trees.io import textfile
from trees.text.words import split_words

CLEAN = [("The [crème brûlée] was n't good , sadly .", "negative"), ("Nice [view] !", "positive")]


def xml(*sentences, root="sentences"):
    body = "".join(
        f"<sentence><text>{text}</text>\n{''.join(tags)}</sentence>\n" for text, *tags in sentences
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<{root}>\n{body}</{root}>\n'


def term(text, start, end, polarity="positive", tag="aspectTerm term"):
    label = f'polarity="{polarity}"' if polarity else ""
    return f'<{tag}={quoteattr(text)} {label} from="{start}" to="{end}"/>'


def opinion(*arguments):
    return term(*arguments, tag="Opinion target")


TEXT = "The crème brûlée wasn't good, sadly."
FILES = {
    "three-line": "The $T$ was n't good , sadly .\ncrème brûlée\n-1\nNice $T$ !\nview\n1\n",
    "XML": xml((TEXT, term("crème brûlée", 4, 16, "negative")), ("Nice view!", term("view", 5, 9))),
    "CSV": f'text,aspect,label\n"{TEXT}",crème brûlée,negative\nNice view!,view,positive\n',
    "TSV": f"sentence\tterm\tpolarity\n{TEXT}\tcrème brûlée\t-1\nNice view!\tview\t1\n",
    "JSON Lines": f'{{"text": "{TEXT}", "span": "crème brûlée", "sentiment": "Negative"}}\n'
    '{"text": "Nice view!", "span": "view", "sentiment": 1, "id": {"a": [1]}}\n',
}
HEADER = "text,aspect,label\n"


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        str.rstrip,
        lambda text: f"\n \n{text}\n\n",
    ],
)
def test_every_format_however_it_is_saved(read, name, save):
    assert read(save(FILES[name])) == CLEAN
    assert read.format == name


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("seafood food , then $T$\nfood\n1", "seafood food , then [food]"),
        ("$T$ , oh $T$ !\nfish pie\n1", "[fish pie] , oh fish pie !"),
        ("the($T$),ok\nfish\n1", "the( [fish] ),ok"),
        ("a\xa0fine $T$\nfish\xa0pie\n1", "a fine [fish pie]"),
        ("-LRB- $T$ -RRB-\nfish\nPOSITIVE", "-LRB- [fish] -RRB-"),
        ("$T$\nfish\n+1", "[fish]"),
        ("<3 the $T$\nfish\n1", "<3 the [fish]"),
        (xml(("  a &amp; 🍣 fish", term("fish", 8, 12))), "a & 🍣 [fish]"),
        (xml(("cafe\u0301 ok", term("café", 0, 4))), "[café] ok"),
        (xml(("Seafoods", term("FOOD", 3, 7))), "Sea [food] s"),
        (xml(("a fish", opinion("fish", 2, 6)), root="Reviews"), "a [fish]"),
        (HEADER + "Seafood is FOOD,food,1", "Seafood is [FOOD]"),
        (HEADER + "The chef’s best,chef's,1", "The [chef ’s] best"),
        (HEADER + "The chef's best,chef,1", "The [chef] 's best"),
        (HEADER + "I typed $T$ and [MASK] on keys,keys,1", "I typed $T$ and [ MASK ] on [keys]"),
        (HEADER + "The $T$ rocks,fish,1", "The [fish] rocks"),
        (HEADER + "fi\u200bsh 👩‍🍳👍🏽,fish,1", "[fish] 👩‍🍳 👍🏽"),
        (HEADER + "cafe\u0301,café,1", "[café]"),
        (HEADER + "这个菜很好,菜,1", "这 个 [菜] 很 好"),
        (HEADER + '"Good\n\nfish, ""really""",fish,1', 'Good [fish] , " really "'),
        ('text\taspect\tlabel\n"Good" fish\tfish\t1', '" Good " [fish]'),
        ("text,aspect,label,from,to\nfish or fish,fish,1,8.0,12", "fish or [fish]"),
        ("text,aspect,label,start\n fish or fish,fish,1,9", "fish or [fish]"),
        ('text,aspect,label,start\n"""a"" , fish",fish,1,6', '" a " , [fish]'),
        ("text,aspect,label,start\ne\u0301 e\u0301,e\u0301,1.00E+00,3E+00", "é [é]"),
        ('text,label,start,end\r\n"Hi.\r\nThe food",1,9,13', "Hi . The [food]"),
        ("text,label,start,end\nfish or fish,1,0,4", "[fish] or fish"),
        ("text,span,label,ordinal\nfish or fish,fish,1,1", "fish or [fish]"),
        ("text,span,label,ordinal\nshellfish or fish,fish,1,1", "shellfish or [fish]"),
        ('{"text": "fish \\ud83d", "aspect": "fish", "label": 1.0}', "[fish] \ufffd"),
    ],
)
def test_the_aspect_lands_on_the_right_words(read, content, expected):
    assert read(content) == [(expected, "positive")]


@pytest.mark.parametrize(
    "content",
    [
        f"Text;Aspect;Label\n{TEXT};crème brûlée;NEGATIVE\nNice view!;view;Positive\n",
        f' text , aspect , label \n "{TEXT}" , crème brûlée , -1 \n Nice view! , view , 1 \n',
        "My reviews,,\n,,\n" + FILES["CSV"].replace("\nNice", "\n,,\n\nNice") + ",,\n",
        "sep=;\n" + FILES["TSV"].replace("\t", ";"),
        f',label,Aspect Term,text,\n0,−1,crème brûlée,"{TEXT}",\n1,1.0,view,Nice view!,\n',
    ],
)
def test_spreadsheet_habits(read, content):
    assert read(content) == CLEAN


def test_a_stray_quote_in_a_bare_tsv_swallows_no_row(read):
    content = 'text\taspect\tlabel\n"a fish\tfish\t1\na pie"\tpie\t-1\n'
    assert read(content) == [('" a [fish]', "positive"), ('a [pie] "', "negative")]


def test_xml_drops_and_merges_with_a_count(read):
    content = xml(
        ("a fish", term("fish", 2, 6, "conflict"), opinion("NULL", 2, 6)),
        ("a pie", opinion("pie", 2, 5), opinion("pie", 2, 5)),
        ("a bun", opinion("bun", 2, 5), opinion("bun", 2, 5, "negative")),
        ("a tea", term("tea", 2, 5, None)),
    )
    assert read(content) == [("a [pie]", "positive"), ("a [tea]", None)]
    for note in ("1 dropped: conflict", "1 dropped: NULL", "1 merged", "1 dropped: a span given"):
        assert note in read.notes


def test_labels(read):
    def labels(*written, **options):
        rows = "".join(f"a,a,{label}\n" for label in written)
        return [label for _, label in read(HEADER + rows, **options)]

    assert labels("+", "-") == ["+", "-"]
    assert read('{"text": "a", "term": "a", "label": "x", "polarity": "y"}') == [("[a]", "x")]
    assert "ignored: 'polarity'" in read.notes
    assert labels("Joy", "ANGER", "5") == ["joy", "anger", "5"]
    assert labels(0, 1, 2, labels={0: "bad", "1": None, 2: "Good"}) == ["bad", "good"]
    assert "1 dropped: a label" in read.notes
    assert labels("-１", "#N/A", "NaN", "#REF!") == ["negative", None, None, None]
    with pytest.raises(InputError, match="'1-' stands among"):
        labels(-1, 1, "1-")
    for written in [(0, 1, 2), (0, 1), (-1, 2)]:
        with pytest.raises(InputError, match="ambiguous.*data.labels"):
            labels(*written)
    with pytest.raises(InputError, match="does not name 2"):
        labels(0, 2, labels={0: "bad"})


LAUGHS = '<?xml version="1.0"?>\n<!DOCTYPE s [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><s>&b;</s>'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no usable example: it is empty"),
        (HEADER, "no usable example"),
        (xml(("a fish", term("fish", 2, 6, "conflict"))), "no usable example: 1 dropped: conflict"),
        ("$T$\na\n1\nno marker\nb\n1", r"line 4: there is no \$T\$.*skip-invalid"),
        ("$T$\na\n$T$ ok\nb\n1", "line 3: expected the label"),
        ("$T$\na\n1\n$T$ ok\n", "line 5: expected the aspect"),
        (HEADER + "fish or Fish,fish,1", "line 2: .* occurs 2 times.*offset or an ordinal"),
        (HEADER + "seafood,food,1", "line 2: .* not a whole word"),
        (HEADER + "a,a,1\ngood, fish,fish,1", "line 3: the row has 4 cells"),
        (HEADER + '"open,open,1\nb,b,1', "line 2: .*quotes"),
        (HEADER + ",a,1", "line 2: the text is empty"),
        ("text,label\na,1", "line 2: no column holds the aspect"),
        ("text,aspect,Text\na,a,b", "two columns are named"),
        ("text,aspect,start,end\na fish,fish,1,4", "hold ' fi', not 'fish'"),
        ("text,aspect,start\na,a,0\na fish,fish,two", "must be a whole number"),
        ("text,aspect,ordinal\na fish,fish,1", "no occurrence 1"),
        ("text,aspect,ordinal\nFood or food,food,0", "Give a start offset"),
        ("text,start,end\nThe food,5,8", "hold 'ood', not whole words"),
        ("a pie,pie,1\n" + HEADER + "a,a,1", "line 1: an example stands above"),
        ("good fish,fish,1", "format is not recognised"),
        ('{"text": "a", "aspect": "a"}\n{"text": ', "line 2: this is not valid JSON"),
        ('[{"text": "a", "aspect": "a"}, 3]', "not a JSON object"),
        ('{"text": "a", "aspect": ["a"]}', "must be one value"),
        ('{"text": ' + "[" * 9999, "nesting is over the limit"),
        ("<sentences>" + "<a>" * 9999, "nesting is over the limit"),
        ("\n\n<sentences>\n<sentence></sentences>", "line 4: the XML is malformed"),
        (xml(("a", term("a", 0, 9))), "line 4: the offsets 0 to 9"),
        (LAUGHS, "line 2: .*entity expansion is refused"),
        (b"PK\x03\x04", "cannot be read as a workbook"),
        (bytes(range(32)) * 9, "is not a text file"),
    ],
)
def test_errors_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"file\.txt.*{message}"):
        read(content)


def test_skipping_counts(read):
    assert read("no marker\nb\n1\n$T$\na\n1", skip_invalid=True) == [("[a]", "positive")]
    assert read.notes == "1 dropped: aspect not found (first at line 1)"


def test_size_limits(read, tmp_path):
    long = "a " * textfile.MAX_LINE_CHARACTERS
    for content in (HEADER + long, xml((long,)), f'<sentences a="{long}"/>'):
        with pytest.raises(InputError, match="over the limit of 1,000,000"):
            read(content)
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(textfile.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 1 GiB"):
        SentimentFile(tmp_path / "huge")


PROSE = st.text("ab ,;\t\"'<&{\né好👍$T", max_size=12)


@given(before=PROSE, after=PROSE, delimiter=st.sampled_from(",;\t"))
def test_the_raw_formats_agree(tmp_path_factory, before, after, delimiter):
    text, start = f"x{before}fish{after}", len(before) + 1
    row = {"text": text, "aspect": "fish", "start": start, "end": start + 4}
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([row, row.values()])
    expected = " ".join([*split_words("x" + before), "[fish]", *split_words(after)])
    path = tmp_path_factory.getbasetemp() / "agree"
    for content in (
        table.getvalue(),
        json.dumps(row),
        xml((escape(text), term("fish", start, start + 4))),
    ):
        path.write_bytes(content.encode())
        assert [marked(example) for example in SentimentFile(path)] == [expected]


@given(name=st.sampled_from(list(FILES)), at=st.integers(0, 300), noise=st.binary(max_size=3))
def test_a_damaged_file_gives_sound_examples_or_a_clear_error(tmp_path_factory, name, at, noise):
    content = FILES[name].encode()
    assert survives_damage(tmp_path_factory.getbasetemp(), content, at, noise)
