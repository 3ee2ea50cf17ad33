"""All of a customer's words are read, and nothing else is."""

import json

import pytest

from absc.data.languages import GARBLED, other_languages
from absc.data.reading import SentimentFile
from absc.data.wording import is_placeholder, readings, says_nothing
from tests import EXPORTS
from tests.absc.data.test_records import table
from trees import InputError

SOUP, TEA, CAKE = "The soup was cold.", "The tea was good.", "The cake was lovely."


def read(path, **options):
    """The number, column and text of all that is read."""
    documents = SentimentFile(path, **options).documents()
    return [(d.number, d.column, d.text) for d in documents if not d.skipped]


@pytest.mark.parametrize(
    ("name", "columns", "reviews", "parts"),
    [
        ("pros_cons.csv", ["pros", "cons", "comments"], 4, 10),
        ("title_body.csv", ["title", "body"], 4, 7),
        ("several_text_columns.csv", ["liked", "disliked"], 3, 4),
        ("reply.csv", ["Customer remarks"], 2, 2),
        ("nested_text.json", ["review_text.en"], 3, 3),
        ("nested_list.json", ["user_reviews.Description"], 3, 3),
        ("appstore_feed.json", ["content.label"], 2, 2),
        ("pandas_json.json", ["content"], 3, 3),
        ("two_row_header.xlsx", ["What did you think?"], 6, 6),
        ("placeholders.csv", ["review"], 4, 4),
        ("null_text.csv", ["review"], 1, 1),
        ("repeated_rows.csv", ["content"], 4, 4),
        ("date_in_sentence.csv", ["review"], 3, 3),
        ("date_relative.csv", ["review"], 3, 3),
    ],
)
def test_each_export_gives_its_columns_and_its_reviews(name, columns, reviews, parts):
    numbers, held, _ = zip(*read(EXPORTS / name), strict=True)
    assert (list(dict.fromkeys(held)), len(set(numbers)), len(numbers)) == (columns, reviews, parts)


@pytest.mark.parametrize(
    "reply", ["replyContent", "owner_answer", "Response from the owner", "developer.response"]
)
def test_a_reply_is_known_by_its_name(write, reply):
    rows = table(["Verbatim", reply], [SOUP, "It will be warmer from now on."])
    assert read(write("a.csv", rows)) == [(1, "Verbatim", SOUP)]


def test_prose_that_would_stay_unread_stops_the_reading(cli, write):
    path = write("a.csv", table(["review", "Anything else?"], [SOUP, TEA], [CAKE, ""]))
    assert "--columns 'text=review,text=Anything else?'" in cli("inspect", path, code=1).err
    for option in (
        ["--columns=text=review,text=Anything else?"],
        ["--columns=text=review", "--columns=text=anything else"],
    ):
        rows = map(json.loads, cli("inspect", path, *option).out.splitlines())
        assert [(r["review_number"], r["text"]) for r in rows] == [(1, SOUP), (1, TEA), (2, CAKE)]


def test_a_products_title_is_no_part_of_its_reviews(write):
    rows = [["The best blender money can buy", text] for text in (SOUP, TEA, CAKE)]
    for name in ("title", "product_title"):
        found = read(write("a.csv", table([name, "text"], *rows)))
        assert [column for _, column, _ in found] == ["text"] * 3


@pytest.mark.parametrize("cell", ["No cons", "none so far!", "Nothing to dislike.", "Not really"])
def test_no_cons_are_no_opinion(write, cell):
    assert read(write("a.csv", table(["pros", "cons"], [TEA, cell], [CAKE, SOUP]))) == [
        (1, "pros", TEA),
        (2, "pros", CAKE),
        (2, "cons", SOUP),
    ]


@pytest.mark.parametrize(
    "text", ["No wifi", "Not bad", "Nothing works", "👎", ":(", "Null and void"]
)
def test_a_short_review_is_no_placeholder(text):
    assert not is_placeholder(text)
    assert not says_nothing(text)


@pytest.mark.parametrize(
    ("column", "cell", "reviews"),
    [
        ("review_id", "a7", 1),
        ("at", "2024-03-13 10:15:02", 1),
        ("created", "1710410417", 1),
        ("date", "2024-03-13", 2),
        ("date", "2024-03-13 00:00:00", 2),
        ("product_id", "a7", 2),
    ],
)
def test_equal_rows_are_one_review_only_with_an_id_or_a_time(write, column, cell, reviews):
    file = SentimentFile(write("a.csv", table([column, "review"], *[[cell, SOUP]] * 2)))
    assert sum(not document.skipped for document in file.documents()) == reviews
    assert file.read_log.counts.total() == 2 - reviews


RECORDS = [{"shop": "Quay", "text": SOUP}, {"shop": "Mill", "text": TEA}]
LISTED = [{"shop": r["shop"], "about": CAKE, "reviews": [{"text": r["text"]}]} for r in RECORDS]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"columns": ["shop", "text"], "data": [["Quay", SOUP], ["Mill", TEA]]}),
        json.dumps({"shop": {"a": "Quay", "b": "Mill"}, "text": {"a": SOUP, "b": TEA}}),
        json.dumps({"shop": ["Quay", "Mill"], "text": [SOUP, TEA]}),
        json.dumps({"0": RECORDS[0], "1": RECORDS[1]}),
        json.dumps({"schema": {"fields": [{"name": "text"}]}, "data": RECORDS}),
        json.dumps(LISTED),
        json.dumps({"token": "a7", "result": {"places": LISTED}}),
        "\n".join(map(json.dumps, LISTED)),
        json.dumps([{"shop": r["shop"], "reviews": [r["text"]]} for r in RECORDS]),
        json.dumps([{**r, "replies": [{"text": CAKE}], "pics": [{"alt": CAKE}]} for r in RECORDS]),
    ],
)  # fmt: skip
def test_every_json_layout_gives_the_reviews_with_their_shop(write, content):
    documents = SentimentFile(write("a.json", content)).documents()
    assert [{"shop": d.fields["shop"], "text": d.text} for d in documents] == RECORDS


def test_texts_on_two_levels_of_json_are_a_choice(write):
    posts = [{"text": text, "comments": [{"body": CAKE}]} for text in (SOUP, TEA)]
    path = write("a.json", json.dumps(posts))
    with pytest.raises(InputError, match="text=comments.body or --columns text=text"):
        read(path)
    for name, texts in (("comments.body", [CAKE, CAKE]), ("text", [SOUP, TEA])):
        assert [text for *_, text in read(path, columns={"text": name})] == texts


def test_a_row_with_a_cell_too_many_is_refused_even_if_that_is_empty(write):
    with pytest.raises(InputError, match="line 4: the row has 5 cells"):
        read(EXPORTS / "shifted_row.csv")
    assert [text for *_, text in read(EXPORTS / "shifted_row.csv", skip_invalid=True)] == [
        CAKE,
        SOUP,
    ]
    assert len(read(write("a.csv", f"id,review\n1,{SOUP},\n2,{TEA},\n"))) == 2


def test_a_row_with_an_unclosed_quote_can_be_skipped(write):
    path = write("a.csv", f'id,review\n1,{SOUP}\n2,"Cold tea\n3,{CAKE}\n')
    with pytest.raises(InputError, match="line 3: .*--skip-invalid"):
        read(path)
    assert read(path, skip_invalid=True) == [(1, "review", SOUP), (3, "review", CAKE)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Sound\n☑ Good\n☐ Bad\n☐ Truly awful\nFun!", "Sound ☑ Good Fun!"),
        ("--Sound--☐ Great☑ Good☐ Bad--Story--☑ Dull", "--Sound-- ☑ Good --Story--☑ Dull"),
        ("[ ] Cheap\n[x] Dear", "[x] Dear"),
        ("□ A bullet, and no box", "□ A bullet, and no box"),
    ],
)  # fmt: skip
def test_unticked_options_are_not_read_and_offsets_stay(text, words):
    (reading,) = readings(text)
    assert (reading.split(), len(reading)) == (words.split(), len(text))


def test_mojibake_is_no_language_but_a_damaged_apostrophe_is_harmless():
    texts = [text for *_, text in read(EXPORTS / "garbled_foreign.csv")]
    texts += [
        "The app doesnâ€™t work at all.",
        "Очень плохая игра, постоянно вылетает \ufffd\ufffd «ужас».",
    ]
    assert other_languages(texts, ["en", "ru"]) == [GARBLED, GARBLED, None, None, None]


def test_messages_speak_to_an_analyst(cli, write):
    assert (
        "No row of"
        in cli("predict", EXPORTS / "empty_column.csv", "--by=shop", "--counts=c.csv", code=1).err
    )
    raw = write("a.csv", table(["label", "polarity", "review"], [0, "positive", SOUP]))
    assert "Warning" not in cli("inspect", raw).err
    for content in ("id,review\n1,a,b\n", "id,stars\n1,5\n"):
        assert "data." not in cli("inspect", write("b.csv", content), code=1).err
    with pytest.raises(InputError, match="data.skip_invalid=true"):
        read(EXPORTS / "shifted_row.csv", as_settings=True)
    unusable = write("c.csv", table(["text", "target"], [SOUP, "cats"], [TEA, "dogs"]))
    assert "--skip-invalid" not in cli("inspect", unusable, code=1).err


@pytest.mark.parametrize(
    ("record", "columns"),
    [
        ({"reviews.text": SOUP, "reviews.title": "Cold", "reviews.user": "a nice user"}, 2),
        ({"attributes": {"title": "Cold", "body": SOUP}}, 2),
        ({"review": SOUP, "response": "It will be warmer from now on."}, 1),
        ({"review": SOUP, "tags": "['on a leisure trip', 'stayed for two nights']"}, 1),
        ({"comments": [{"userComment": {"text": SOUP}}]}, 1),
    ],
)
def test_only_the_customers_part_of_a_record_is_read(write, record, columns):
    found = read(write("a.json", json.dumps([record])))
    assert sorted(text for *_, text in found) == ["Cold", SOUP][-columns:]
