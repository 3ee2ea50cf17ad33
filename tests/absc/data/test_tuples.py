"""Triplets and quads: the research layouts, tables with layers, and exports with relations."""

import ast
import json
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absc.config.compose import from_mapping
from absc.config.data import CorpusConfig
from absc.data.offsets import nearest_pair
from absc.data.reading import SentimentFile, read_labelled
from absc.document import Opinion
from absc.inference.rows import RowLayout
from absc.output.tables import write_table
from tests.absc.data.conftest import survives_damage
from trees import InputError

TEXT = "The pea soup was far too cold . Never again !"
TRIPLETS = [("pea soup", ["far too cold"], "negative"), (None, ["Never again"], "negative")]
QUADS = [(*TRIPLETS[0], "FOOD"), (*TRIPLETS[1], "SHOP")]


def memd(*quads):
    def place(first, end):
        return {"from": first, "to": end, "term": TEXT.split()[first:end] or ["NULL"]}

    listed = [
        {"aspect": place(*aspect), "category": name, "opinion": place(*words), "sentiment": "NEG"}
        for aspect, words, name in quads
    ]
    return json.dumps([{"raw_words": TEXT, "task": "ACOS", "quadruples": listed}], indent=1)


LAYOUTS = {
    "DMASTE": f"{TEXT}####[([1, 2], [4, 6], 'NEG'), ([-1], [8, 9], 'NEG')]####Grocery",
    "ASTE": f"{TEXT}####[([1, 2], [4, 5, 6], 'NEG'), ([-1], [8, 9], 'NEG')]",
    "ACOS": f"{TEXT}\t1,3 FOOD 0 4,7\t-1,-1 SHOP 0 8,10",
    "MEMD": memd(((1, 3), (4, 7), "FOOD"), ((-1, -1), (8, 10), "SHOP")),
    "OATS": f"Hello .####[]\n{TEXT}####[['pea soup', 'FOOD', 'negative', 'far too cold'], "
    "['NULL', 'SHOP', 'Negative', 'never again']]",
    "CSV": f"Text,Aspect,Opinion,Category,Label\n{TEXT},pea soup,far too cold,FOOD,-1\n"
    f"{TEXT},,Never again,SHOP,-1",
}


def tuples_of(documents):
    """Each labelled opinion in words. Its category comes last, if it has one."""
    return [
        (
            None if o.start is None else d.text[o.start : o.end],
            [d.text[start:end] for start, end in o.opinion_spans],
            o.label,
            *filter(None, [o.category]),
        )
        for d in documents
        for o in d.labelled
    ]


@pytest.fixture
def tuples(read):
    def read_tuples(content, **options):
        read(content, **options)
        return tuples_of(read.documents)

    return read_tuples


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_recognised_and_gives_the_same_opinions(read, tuples, layout):
    assert tuples(LAYOUTS[layout]) == (TRIPLETS if "ASTE" in layout else QUADS)
    assert read.format == layout
    assert "dropped" not in read.notes
    assert "1 with an implicit aspect" in read.notes


@pytest.mark.parametrize("layout", LAYOUTS)
def test_damage_gives_an_error_and_no_crash(tmp_path, layout):
    content = LAYOUTS[layout].encode()
    for at, noise in product(range(0, len(content), 17), (b"", b"9'")):
        assert survives_damage(tmp_path, content, at, noise)


@pytest.mark.parametrize(
    ("layout", "right", "wrong"),
    [
        ("DMASTE", "[4, 6]", "[4, 11]"),
        ("DMASTE", "[4, 6]", "[6, 4]"),
        ("ASTE", "[8, 9]", "[-2]"),
        ("ACOS", "4,7", "4,4"),
        ("ACOS", "8,10", "8,12"),
        ("ACOS", "1,3", "-1,3"),
        ("ACOS", "\t", " "),
        ("OATS", "'far too cold'", "'far too col'"),
    ],
)
def test_a_place_that_fits_no_words_is_an_error_with_its_line(read, layout, right, wrong):
    line = LAYOUTS[layout].splitlines()[-1]
    with pytest.raises(InputError, match=r"file\.txt\W+(line )?3\b"):
        read(f"{line}\n\n{line.replace(right, wrong)}")


def test_memd_offsets_must_hold_their_term(read):
    with pytest.raises(InputError, match="hold 'was far too cold', not 'far too cold'"):
        read(LAYOUTS["MEMD"].replace('"from": 4', '"from": 3'))


def test_a_text_with_a_bad_tuple_is_skipped_whole(read, tuples):
    bad = f"{TEXT}\t-1,-1 SHOP 0 8,10\t1,3 FOOD 0 4,4"
    assert tuples(f"{LAYOUTS['ACOS']}\n{bad}", skip_invalid=True) == QUADS
    assert "1 with an implicit aspect" in read.notes
    assert "1 dropped: a whole text (bad offsets) (first at line 2)" in read.notes


def test_two_numbers_are_a_range_only_in_dmaste(read, tuples):
    line = f"{TEXT}####[([2], [4, 6], 'NEG')]"
    assert tuples(line) == [("soup", ["far", "cold"], "negative")]
    assert "not read as a DMASTE range" in read.notes
    assert tuples(f"{line}####Grocery") == [("soup", ["far too cold"], "negative")]
    assert read.documents[0].fields["product_category"] == "Grocery"


def test_repeated_words_are_placed_nearest_each_other(read):
    text = "great view , and a great room , unlike the last room"
    read(f"{text}####[['room', 'ROOM', 'positive', 'great']]")
    (opinion,) = read.documents[0].opinions
    assert (opinion.offsets, opinion.opinion_spans) == ((25, 29), ((19, 24),))
    assert "1 with repeated words" in read.notes
    for line in (f"{text}####[['room', 'R', 'neutral']]", "ok inn ok####[['inn', 'R', '1', 'ok']]"):
        with pytest.raises(InputError, match="occurs several times"):
            read(line)


@given(st.lists(st.booleans(), min_size=2, max_size=9), st.randoms())
def test_the_nearest_pair_is_that_of_all_pairs(sides, random):
    starts = sorted(random.sample(range(0, 60, 3), len(sides) + 2))
    marked = [((at, at + 2), side) for at, side in zip(starts, [True, *sides, False], strict=True)]
    firsts, seconds = ([span for span, side in marked if side == want] for want in (True, False))
    gaps = {(a, b): abs(a[0] - b[0]) for a, b in product(firsts, seconds)}
    best = [pair for pair, gap in gaps.items() if gap == min(gaps.values())]
    assert nearest_pair(firsts, seconds) == (best[0] if len(best) == 1 else None)


def test_words_are_found_whatever_their_spacing_script_or_apostrophes(tuples):
    lines = [
        """The check - in wasn ' t slow .####[['check-in', 'DESK', 'positive', "wasn't slow"]]""",
        "J'aime l'accueil.####[['l'accueil', 'DESK', 'positive']]",
        "这里的前台很慢。####[['前台', 'DESK', 'negative']]",
    ]
    assert [found[:2] for found in tuples("\n".join(lines))] == [
        ("check - in", ["wasn ' t slow"]),
        ("l'accueil", []),
        ("前台", []),
    ]


def test_labels_are_renamed_and_dropped_on_every_tuple(tuples):
    quads = ["1,3 A 0 4,7", "1,3 B 1 6,7", "1,3 C 2 5,7", "-1,-1 D 0 8,10", "-1,-1 E 1 -1,-1"]
    content = "\t".join([TEXT, *quads, "0,1 F 2 -1,-1", "-1,-1 G conflict 8,9"])
    found = tuples(content, labels={"negative": "bad", "neutral": None})
    assert [(category, label) for *_, label, category in found] == [
        ("A", "bad"),
        ("C", "positive"),
        ("D", "bad"),
        ("F", "positive"),
    ]


def table(*rows, header="text,aspect,label,opinion,opinion_spans"):
    return "\n".join([header, *rows])


def test_a_cell_may_hold_several_opinions_and_offsets_win(read, tuples):
    text = "Cold soup and cold bland tea"
    rows = f"{text},tea,bad,cold; Bland,[]", f'{text},soup,bad,bland,"[[0, 4]]"', "Hello,,,,"
    assert tuples(table(*rows)) == [("tea", ["cold", "bland"], "bad"), ("soup", ["Cold"], "bad")]
    assert "1 kept by opinion_spans" in read.notes
    assert (read.documents[2].opinions, read.documents[2].skipped) == ((), None)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ('soup,bad,,"[[1, 3]]"', "hold 'ol', not whole words"),
        ('soup,bad,cold,"[[40, 44]]"', "the offsets 40 to 44"),
        ('soup,bad,,"[0, 4]"', "must be a list such as"),
        ("soup,bad,chilly,", "'chilly' is not a whole word"),
        (",bad,cold,", "occurs 2 times"),
    ],
)
def test_a_bad_opinion_stops_only_those_who_read_opinions(write, cells, cause):
    text = "Cold soup and cold bland tea"
    file = SentimentFile(write("t.csv", table(f"{text},tea,good,bland,", f"{text},{cells}")))
    with pytest.raises(InputError, match=rf"t\.csv\W+(line )?3\b.*{cause}"):
        read_labelled([file], None)
    assert len(read_labelled([file], None, layers=False)[0]) == 2
    assert next(iter(file)).aspect_words == ("tea",)


def test_columns_that_only_share_a_layers_name_are_not_layers(read, tuples):
    rows = [
        f"Tea and cake at {hour},{aspect},good,would return,Cafe {hour}"
        for hour, aspect in product(range(5), ("tea", "cake"))
    ]
    content = table(*rows, header="text,aspect,label,opinion,category")
    assert tuples(content)[0] == ("Tea", [], "good")
    assert read.notes.count("column ignored") == 2
    assert tuples(content, columns={"category": "category"})[0] == ("Tea", [], "good", "Cafe 0")
    assert tuples(LAYOUTS["CSV"], columns={"category": None}) == TRIPLETS
    renamed = LAYOUTS["CSV"].replace("Opinion", "Why")
    assert tuples(renamed, columns={"opinion": "why"}) == QUADS
    both_off = {"opinion": None, "category": None}
    assert tuples(LAYOUTS["CSV"], columns=both_off, skip_invalid=True) == [
        ("pea soup", [], "negative")
    ]


def test_a_typed_category_may_be_in_any_case(tuples):
    assert [found[-1] for found in tuples(LAYOUTS["CSV"].replace("SHOP", "food"))] == ["FOOD"] * 2


def test_raw_reviews_may_be_called_opinion_and_have_a_category(write):
    rows = "Cafe,The tea was stewed and cold.", "Inn,We slept very well here."
    file = SentimentFile(write("raw.csv", table(*rows, header="category,opinion")))
    assert not file.names_aspects
    assert [d.text for d in file.documents(layers=True)] == [row.split(",")[1] for row in rows]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_predictions_read_back_as_training_data(write, tmp_path, suffix):
    texts = ["- Cold soup, bland too. Never again!" + " We left." * 600, "We came on a Monday."]
    reviews = SentimentFile(write("reviews.txt", "\n".join(texts)))
    found = [
        Opinion(7, 11, "bad", aspect="soup", opinion="Cold; bland",
                opinion_spans=((2, 6), (13, 18)), category="FOOD"),
        Opinion(None, None, "bad", opinion="Never again", opinion_spans=((24, 35),)),
        Opinion(None, None, "good", category="SHOP"),
    ]  # fmt: skip
    results = zip(reviews.documents(), [found, []], strict=True)
    layout, path = RowLayout(reviews, extract=True), tmp_path / f"out{suffix}"
    write_table(path, *layout.rows(results, [], suffix, {"opinions", "categories"}))
    (documents,) = read_labelled([SentimentFile(path)], None)
    assert tuples_of(documents) == [
        ("soup", ["Cold", "bland"], "bad", "FOOD"),
        (None, ["Never again"], "bad"),
        (None, [], "good", "SHOP"),
    ]
    assert [(d.text, d.skipped) for d in documents[2:]] == [(text, None) for text in texts]


def test_sorted_predictions_with_a_long_text_and_a_control_character_read_back(tmp_path):
    text = "\x07Cold soup, stale bread." + " We left." * 600
    columns = ["line", "text", "aspect", "label", "start", "end", "skipped"]
    rows = [
        (2, None, "bread", "bad", 18, 23, None),
        (3, "Good tea.", "tea", "good", 5, 8, None),
        (2, text, "soup", "bad", 6, 10, None),
    ]
    write_table(tmp_path / "a.csv", columns, [dict(zip(columns, r, strict=True)) for r in rows])
    (documents,) = read_labelled([SentimentFile(tmp_path / "a.csv")], None)
    assert [d.text for d in documents] == [text, "Good tea.", text]
    assert [aspect for aspect, *_ in tuples_of(documents)] == ["bread", "tea", "soup"]


def test_acos_is_read_after_a_spreadsheet_has_quoted_its_cells(read, tuples):
    plain = '" Cold " soup , "\t3,4 FOOD 0 1,2'
    quoted = '""" Cold "" soup , """\t"3,4 FOOD 0 1,2"\t""'
    assert tuples(plain) == tuples(quoted) == [("soup", ["Cold"], "negative", "FOOD")]
    assert read.documents[0].text == '" Cold " soup , "'


def test_listed_aspects_may_have_opinion_words_and_categories(read, tuples):
    aspects = [
        {"term": "pea soup", "polarity": "negative", "opinion": "far too cold", "category": "FOOD"},
        {"term": None, "polarity": "negative", "opinion": "Never again", "category": "SHOP"},
    ]
    assert tuples(json.dumps({"text": TEXT, "aspects": aspects})) == QUADS
    unwanted = {"opinion": None, "category": None}
    content = json.dumps({"text": TEXT, "aspects": aspects[:1]})
    assert tuples(content, columns=unwanted) == [("pea soup", [], "negative")]
    assert tuples(content.replace('"far too cold"', '"avoid"')) == [
        ("pea soup", [], "negative", "FOOD")
    ]
    assert "the spans' opinion does not pick words out of the text" in read.notes


PLACES = [(4, 12), (17, 29), (32, 43)]


def doccano(labels, ends, name):
    entities = [
        {"id": key, "label": label, "start_offset": start, "end_offset": end}
        for key, (label, (start, end)) in enumerate(zip(labels, PLACES, strict=True))
    ]
    relation = {"id": 7, "from_id": ends[0], "to_id": ends[1], "type": name or "describes"}
    return json.dumps({"id": 1, "text": TEXT, "entities": entities, "relations": [relation]})


def label_studio(labels, ends, name):
    result = [
        {"id": f"r{key}", "type": "labels", "value": {"start": s, "end": e, "labels": [label]}}
        for key, (label, (s, e)) in enumerate(zip(labels, PLACES, strict=True))
    ]
    relation = {"from_id": f"r{ends[0]}", "to_id": f"r{ends[1]}", "type": "relation"}
    result.append(relation | {"direction": "right", "labels": [name] if name else []})
    return json.dumps([{"id": 1, "data": {"text": TEXT}, "annotations": [{"result": result}]}])


@pytest.mark.parametrize("export", [doccano, label_studio])
@pytest.mark.parametrize("ends", [(0, 1), (1, 0)])
@pytest.mark.parametrize(
    ("labels", "name"),
    [
        (["Aspect", "Opinion", "Opinion-NEG"], "Negative"),
        (["negative", "opinion", "opinion_negative"], None),
        (["Aspect term", "NEG", "NEG"], None),
    ],
)
def test_relations_link_aspects_to_opinions(tuples, export, ends, labels, name):
    assert tuples(export(labels, ends, name)) == TRIPLETS


def test_other_relations_leave_every_span_an_aspect(read):
    assert len(read(doccano(["good", "bad", "bad"], (0, 1), "same as"))) == 3


def test_an_opinion_span_of_an_export_must_fit_its_text(read):
    export = doccano(["Aspect", "Opinion", "Opinion"], (0, 1), "NEG")
    with pytest.raises(InputError, match=r"2\b.*17 to 92"):
        read(f"{export}\n{export.replace('29', '92')}")
    with pytest.raises(InputError, match="leads to the span '5'"):
        read(f"{export}\n{doccano(['Aspect', 'Opinion', 'Opinion'], (0, 5), 'NEG')}")


def test_inspect_shows_the_layers(cli, write):
    printed = cli("inspect", write("quads.tsv", LAYOUTS["ACOS"])).out
    assert [(r["aspect"], r["opinions"]) for r in map(json.loads, printed.splitlines())] == [
        ([1, 3], [{"opinion": "far too cold", "label": "negative", "category": "FOOD"}]),
        (None, [{"opinion": "Never again", "label": "negative", "category": "SHOP"}]),
    ]


def named(name):
    return CorpusConfig.read(from_mapping("train", {"data": name}).settings["data"])


@pytest.mark.parametrize("name", ["aste_14lap", "acos_laptop", "dmaste_pet", "memd_hotel"])
def test_a_published_file_has_the_tuples_of_a_plain_count(corpora, name):
    path = corpora / named(name).dev
    if not path.exists():
        pytest.skip(f"{name} is not downloaded")
    content = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        sizes = [len(record["quadruples"]) for record in json.loads(content)]
    elif path.suffix == ".tsv":
        sizes = [line.count("\t") for line in content.splitlines()]
    else:
        sizes = [len(ast.literal_eval(line.split("####")[1])) for line in content.splitlines()]
    (documents,) = read_labelled([SentimentFile(path)], None)
    assert [len(document.labelled) for document in documents] == sizes
