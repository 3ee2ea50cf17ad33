"""A file's header, text column, quoting and offsets are decided once, from its content."""

import csv
import io
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absc.data.reading import SentimentFile
from tests.absc.data.test_formats import workbook
from tests.absc.data.test_records import table
from tests.absc.data.test_samples import SAMPLES, aspects
from trees import InputError

SOUP, TEA = "The soup was cold.", "The tea was good."
RAW = {
    "flag_column_as_text.tsv": [
        "The speaker sounds great.", "The cable broke in a week.", "Lovely screen.",
    ],
    "rating_named_review.csv": [
        "The curry was rich and hot.", "We waited an hour for cold rice.",
        "Fair prices and a calm room.",
    ],
    "answer_taken_as_header.csv": [SOUP, "The terrace is lovely.", "The waiter was rude.", TEA],
    "survey_three_headers.csv": [SOUP, "Kind waiter."],
    "one_column_stray_quote.csv": [
        "The soup was great, really.\nThe service was slow.", '"Best pizza" in town.',
    ],
    "tsv_one_open_quote.tsv": [
        'The "fresh" bread, sadly, was stale.', '"Slow service, cold soup',
        "Good tea, fair prices.", "Nice terrace.",
    ],
    "reviews_under_a_key.json": [SOUP, TEA],
}  # fmt: skip
LABELLED = {
    "crlf_in_cell.csv": "soup?",
    "crlf_counted_once.jsonl": "dumplings- tea+",
    "span_with_leading_space.jsonl": "tunapie-",
    "emoji_one_span_ambiguous.jsonl": "noodles+ T-bonesteak+ service- tea-",
    "inclusive_ends.csv": "soup+ Windows8- waiter-",
    "prodigy_rejected.jsonl": "soup+ tea-",
    "labelstudio_per_region.json": "soup- staff+",
}


def texts(path, **options):
    return [document.text for document in SentimentFile(path, **options).documents()]


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("name", RAW)
def test_the_reviews_of_each_sample(name):
    assert texts(SAMPLES / name) == RAW[name]


@pytest.mark.parametrize("name", LABELLED)
def test_the_aspects_of_each_sample(read, name):
    assert aspects(read((SAMPLES / name).read_bytes(), name=name)) == LABELLED[name]


@pytest.mark.parametrize(
    "rows",
    [
        [["Review", "Your thoughts"], ["4 out of 5 stars", SOUP], ["5 stars", TEA]],
        [["Feedback", "Why?"], ["Negative", SOUP], ["Positive", TEA]],
        [["text", "Name", "Why?"], ["3 March 2024", "Ann Lee", SOUP], ["4 May", "Bo de Wit", TEA]],
        [["comment", "Why?"], ["", SOUP], ["", TEA]],
        [["target", "text"], [0, SOUP], [4, TEA]],
        [["Reason", "Tell us more"], ["Complaint", SOUP], ["Feedback", TEA]],
        [["Feedback"], [], ["id", "Tell us more."], [1, SOUP], [2, TEA]],
        [["Exported", "2025-01-02"], ["id", "review"], [1, SOUP], [2, TEA]],
        [["", "Ori_Review"], [0, SOUP], [1, TEA]],
        [["What did you\nthink?"], [SOUP], [TEA]],
        [[1, SOUP], [2, TEA]],
        [["V1", "V8", "V9", "Q1"], ["ResponseID", "StartDate", "EndDate", "How was it?"],
         ["R_1", "2025-03-04", "2025-03-04", SOUP], ["R_2", "2025-03-05", "2025-03-05", TEA]],
        [["Respondent ID", "How was it?"], ["", "Open-Ended Response"], [11, SOUP], [12, TEA]],
    ],
)  # fmt: skip
@pytest.mark.parametrize("saved", [",", ";", "\t", "workbook"])
def test_the_header_and_the_text_column_follow_from_the_content(write, rows, saved):
    content = workbook(rows) if saved == "workbook" else table(*rows, delimiter=saved)
    assert texts(write("a.csv", content)) == [SOUP, TEA]


def test_a_column_counts_wherever_in_the_file_it_is_filled(write):
    rows = [["id", "Anything else?"], *([n, ""] for n in range(2000)), [2000, SOUP]]
    assert texts(write("a.csv", table(*rows)))[-1] == SOUP
    late = json_lines(*[{"text": TEA}] * 2000, {"text": SOUP, "spans": [[4, 8, "bad"]]})
    assert [example.aspect_words for example in SentimentFile(write("a.jsonl", late))] == [
        ("soup",)
    ]


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        (f"Q1,Q2\n{TEA},{SOUP}", "several columns hold prose: 'Q1', 'Q2'.*text=Q1,text=Q2",
         {"columns": {"text": ["Q1", "Q2"]}}, [TEA, SOUP]),
        (f"Ann,{SOUP}\nBo,{TEA}", "line 1: .*header, or a review.*text=column 2",
         {"columns": {"text": "column 2"}}, [SOUP, TEA]),
        (f"Please tell us more.\n{TEA}", "line 1: .*header, or a review.*text=NAME",
         {"columns": {"text": "Please tell us more."}}, [TEA]),
        ("id,review\n1,5\n2,4", "'review' holds numbers",
         {"columns": {"text": "review"}}, ["5", "4"]),
        (json.dumps({"a": [{"text": TEA}], "b": [{"body": SOUP}]}), "under both 'a' and 'b'",
         {"columns": {"text": "body"}}, [SOUP]),
    ],
)  # fmt: skip
def test_two_readings_stop_with_the_option_that_settles_them(
    write, content, message, options, expected
):
    with pytest.raises(InputError, match=message):
        texts(write("a.csv", content))
    assert texts(write("a.csv", content), **options) == expected


@pytest.mark.parametrize(("offsets", "aspect"), [("characters", "菜"), ("utf-16", "好")])
def test_an_option_settles_how_an_emoji_counts(cli, write, offsets, aspect):
    path = write("a.jsonl", json_lines({"text": "😀好菜好", "label": [[2, 3, "x"]]}))
    assert "--offsets" in cli("inspect", path, code=1).err
    example = json.loads(cli("inspect", path, "--offsets", offsets).out)
    assert example["words"][example["aspect"][0]] == aspect


def test_one_miscounted_span_moves_no_other(read):
    rows = [["text", "start", "end"], [SOUP, 4, 8], ["I love the tea.", 11, 14], [SOUP, 4, 7]]
    assert aspects(read(table(*rows), skip_invalid=True)) == "soup? tea?"
    assert read.notes == "1 dropped: bad offsets (first at line 4)"


@pytest.mark.parametrize(
    "content",
    [
        json_lines({"text": SOUP, "label": [[4, 8, "bad"], [40, 45, "bad"], [50, 55, "bad"]]}),
        f"{SOUP}####[([1], [3], 'bad'), ([7], [3], 'bad'), ([8], [3], 'bad')]",
        json_lines({"token": SOUP.split(), "aspects": [
            {"from": start, "to": start + 1, "polarity": "bad"} for start in (1, 7, 8)
        ]}),
    ],
)  # fmt: skip
def test_bad_spans_are_counted_one_by_one(read, content):
    assert len(read(content, skip_invalid=True)) == 1
    assert read.notes.startswith("2 dropped: bad offsets")


def test_withdrawn_tasks_are_dropped_and_counted(read):
    work = {"result": [{"value": {"start": 4, "end": 8, "labels": ["bad"]}}]}
    works = [[work], [], [{**work, "was_cancelled": True}]]
    read(json.dumps([{"data": {"text": SOUP}, "annotations": done} for done in works]))
    reasons = [None, "a task with no annotation", "a cancelled task"]
    assert [document.skipped for document in read.documents] == reasons
    read((SAMPLES / "prodigy_rejected.jsonl").read_bytes())
    assert read.notes == "1 dropped: answered reject (first at line 2)"


@pytest.mark.parametrize(
    "middle", ["#### #### ####", "####Rude=O waiter=T####Rude=S####", "#" * 12]
)
def test_no_aste_word_holds_the_separator(read, middle):
    assert read(f"Rude waiter{middle}[([1], [0], 'NEG')]") == [("Rude [waiter]", "negative")]


def test_one_bad_byte_is_named_by_its_line():
    with pytest.raises(InputError, match="line 32: the file is utf-8, but the byte"):
        SentimentFile(SAMPLES / "one_bad_byte.csv")


@pytest.mark.parametrize("broken", [0, 1, 2])
def test_a_broken_json_line_can_be_skipped(write, broken):
    lines = [json.dumps({"text": SOUP})] * 2
    lines.insert(broken, '{"text": "The bre')
    path = write("a.jsonl", "\n".join(lines))
    with pytest.raises(InputError, match=f"line {broken + 1}: this is not valid JSON.*skip"):
        texts(path)
    assert list(filter(None, texts(path, skip_invalid=True))) == [SOUP, SOUP]


@pytest.mark.parametrize(
    "content",
    [
        {"name": "A fine old inn", "photos": [{"id": 1}], "items": [{"q": SOUP}, {"q": TEA}]},
        {"result": {"tags": ["inn"], "reviews": [{"text": SOUP}, {"text": TEA}]}},
        [SOUP, TEA],
    ],
)
def test_reviews_are_found_wherever_json_holds_them(write, content):
    assert texts(write("a.json", json.dumps(content))) == [SOUP, TEA]


def test_a_json_number_keeps_its_digits(write):
    (document,) = SentimentFile(write("a.jsonl", '{"text": "Good", "version": 1.10}')).documents()
    assert document.fields["version"].as_tuple() == Decimal("1.10").as_tuple()


def test_inspect_shows_raw_reviews_after_saying_how_it_reads_them(cli, write):
    printed = cli("inspect", write("a.csv", f'Stars;Why?\n1;"{SOUP}\n\nRude  waiter"\n2;\n'))
    assert json.loads(printed.out) == {
        "review_number": 1,
        "column": "Why?",
        "line": 2,
        "text": f"{SOUP}\n\nRude  waiter",
        "sentences": [SOUP, "Rude waiter"],
    }
    assert printed.err.startswith(
        "Reading a.csv as CSV split at ';', with the header on line 1; the text is in 'Why?'.\n"
    )
    assert "1 dropped: no text" in printed.err


@pytest.mark.parametrize(
    ("name", "column", "rows"),
    [
        ("deceptive-opinion.csv", "Ori_Review", 1600),
        ("restaurant_reviews.csv", "Review Text", None),
    ],
)
@pytest.mark.real
def test_real_exports_give_the_column_that_the_csv_module_reads(corpora, name, column, rows):
    path = corpora / "reviews" / name
    with path.open(encoding="utf-8", newline="") as file:
        expected = [row[column] for row in csv.DictReader(file)]
    assert texts(path) == expected
    assert rows in (None, len(expected))


REVIEW = st.text('ab ,;\t"\n', max_size=8).map(lambda middle: f"Good {middle} soup.")


@given(st.lists(REVIEW, min_size=2, max_size=4), st.integers(0, 4), st.sampled_from(",;\t"))
def test_one_stray_quote_changes_no_other_row(tmp_path_factory, reviews, place, delimiter):
    rows = [table([number, text], delimiter=delimiter) for number, text in enumerate(reviews)]
    rows.insert(place, f'9{delimiter}"Cold tea\r\n')
    path = tmp_path_factory.getbasetemp() / "stray.csv"
    path.write_bytes(f"id{delimiter}review\r\n{''.join(rows)}".encode())
    line = 2 + "".join(rows[: min(place, len(reviews))]).count("\n")
    try:
        outcome = [text for text in texts(path) if text != '"Cold tea']
    except InputError as error:
        outcome = reviews if f"line {line}: " in str(error) else str(error)
    assert outcome == reviews


WIDTHS = {
    "characters": len,
    "utf-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "line feeds": lambda text: len(text.replace("\r\n", "\n")),
}
FILLER = st.lists(
    st.sampled_from(["lovely ", "😀 ", "\r\n", "café ", "<br>", "&amp; "]), max_size=5
)


@given(st.lists(FILLER, min_size=1, max_size=3), st.sampled_from(list(WIDTHS)), st.booleans())
def test_every_offset_slices_the_text_as_given(tmp_path_factory, fillers, units, inclusive):
    before = ["So " + "".join(filler) for filler in fillers]
    content = io.StringIO()
    starts = [WIDTHS[units](text) for text in before]
    rows = [
        [f"{b}dumplings arrived", n, n + 9 - inclusive] for b, n in zip(before, starts, strict=True)
    ]
    csv.writer(content).writerows([["text", "start", "end"], *rows])
    path = tmp_path_factory.getbasetemp() / "offsets.csv"
    path.write_bytes(content.getvalue().encode())
    documents = list(SentimentFile(path).documents())
    assert [document.text for document in documents] == [row[0] for row in rows]
    for document in documents:
        assert [document.text[a.start : a.end] for a in document.aspects] == ["dumplings"]


def test_a_space_after_each_comma_is_no_sign_of_prose_beside_a_column_of_dates(write):
    rows = ["When, Who, Q1", "2025-03-04, Ann, The soup was cold.", "2025-03-05, Bo, We loved it."]
    texts = [d.text.strip() for d in SentimentFile(write("a.csv", "\n".join(rows))).documents()]
    assert texts == ["The soup was cold.", "We loved it."]


def test_triplets_below_a_title_are_not_taken_for_raw_reviews(read):
    content = "Our export\nThe soup was hot .####[([1], [3], 'POS')]"
    with pytest.raises(InputError, match="line 1: expected a text, ####"):
        read(content)
    assert read(content, skip_invalid=True) == [("The [soup] was hot .", "positive")]


def texts_of(write, name, content, **options):
    return [d.text for d in SentimentFile(write(name, content), **options).documents()]


def test_a_rating_scale_is_not_the_text_whatever_its_name(write):
    scale, reviews = (
        ["Very satisfied", "Not at all satisfied"],
        [f"Soup {n} was good." for n in range(20)],
    )
    rows = (f"{n},{scale[n % 2]},{review}\n" for n, review in enumerate(reviews))
    assert texts_of(write, "a.csv", "id,Feedback,Why?\n" + "".join(rows)) == reviews


def test_reviews_under_a_key_win_over_the_text_of_their_page(write):
    page = {
        "body": "Tell us about the cafe.",
        "comments": [{"body": "Good soup."}, {"body": "Bad tea."}],
    }
    assert texts_of(write, "a.json", json.dumps(page)) == ["Good soup.", "Bad tea."]
    places = [{"description": "A small cafe in town.", "reviews": [{"text": "Good soup."}]}]
    assert texts_of(write, "a.json", json.dumps(places)) == ["Good soup."]


def test_two_stray_quotes_do_not_swallow_the_rows_between_them(write):
    rows = 'id,review,stars\n1,"Best soup ever,5\n2,Rude.,1\n3,It is 15",3\n4,Good tea.,4'
    with pytest.raises(InputError, match="line 2: a quote here closes only on line 4"):
        texts_of(write, "a.csv", rows)
    meant = 'id,review,stars\n1,"Good, cheap\nbad, slow",5\n2,It was good tea.,4'
    assert texts_of(write, "a.csv", meant) == ["Good, cheap\nbad, slow", "It was good tea."]


def test_spans_that_all_cut_words_are_an_error(read):
    records = (
        {"text": f"The {dish} was good.", "label": [[5, 8, "positive"]]}
        for dish in ("soup", "fish")
    )
    with pytest.raises(InputError, match="line 1: the offsets 5 to 8 hold 'oup'"):
        read("\n".join(map(json.dumps, records)))


def test_the_questions_below_numbered_columns_are_no_response(write):
    rows = "Q1,Q2\nHow would you rate us?,Please tell us more.\n4,It was cold.\n5,He was kind."
    assert texts_of(write, "a.csv", rows) == ["It was cold.", "He was kind."]


def test_the_tokens_of_a_lone_prodigy_task_are_no_reviews(read):
    tokens = [{"text": "Good", "start": 0, "end": 4}, {"text": "soup", "start": 5, "end": 9}]
    task = {"text": "Good soup", "tokens": tokens, "spans": [{"start": 5, "end": 9, "label": "a"}]}
    assert read(json.dumps(task), name="a.json") == [("Good [soup]", "a")]
