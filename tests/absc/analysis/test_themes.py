"""Themes join wordings and languages, name a problem, and can be applied to other reviews."""

from collections import Counter
from pathlib import Path

import pytest

import absc
from absc.analysis.grouping.points import Points
from absc.analysis.grouping.sorting import ONCE, Grouping, Statement
from absc.analysis.grouping.topic_file import TopicFile
from absc.analysis.grouping.vectors import load_vectors
from tests.absc.analysis.tables import predictions, review
from tests.absc.cli.test_predict import load, save

RUDE, ADS = ("staff", "rude", "negative"), ("ads", "too many", "negative")
KIND, DARK = ("waiter", "friendly", "positive"), ("dark mode", "needed", "request")


def grouped(*wordings, **options):
    """The topic and theme of each complaint, whose aspect is in brackets."""
    statements = []
    for marked in wordings:
        before, _, rest = marked.partition("[")
        aspect, _, after = rest.partition("]")
        statements.append(
            Statement(aspect.lower(), (before + after).strip().lower(), before + aspect + after, 0)
        )
    counts = Counter(statements * ONCE)
    found = dict(zip(counts, Grouping(counts, load_vectors(), **options).of_statement, strict=True))
    return [found[statement] for statement in statements]


def test_wordings_and_languages_join_under_a_phrase_that_the_reviews_use():
    rude = ["rude [staff]", "rude [staff]", "[staff] were very rude", "[Mitarbeiter] unhöflich"]
    ads = ["too many [ads]", "too many [ads]", "constant [adverts]", "demasiados [anuncios]"]
    found = grouped(*rude, *ads, "[room] was dirty")
    assert found[:8] == [("staff", "rude staff")] * 4 + [("ads", "too many ads")] * 4
    assert found[8] == ("room", "room was dirty")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("[cabin] was filthy", "[cabin] had not been cleaned"),
        ("useless [customer care]", "terrible [customer support]"),
        ("[app] keeps crashing", "[app] closes unexpectedly"),
    ],
)
def test_one_problem_in_other_words_is_one_theme_and_another_problem_is_not(one, other):
    first, second, third = grouped(one, other, "[cabin] was cramped")
    assert first == second != third


def test_words_that_nothing_knows_are_near_to_nothing():
    points = Points(load_vectors(), ())
    unknown, known = points.embed([("zorbquix",), ("dirty",)])
    assert not unknown.any()
    assert known @ known == pytest.approx(1)
    assert points.vagueness([("zorbquix",)]) == [0]


@pytest.mark.parametrize("words", ["muss", "geht gar nicht über", "hay que"])
def test_the_function_words_of_other_languages_make_no_point(words):
    assert Points(load_vectors(), ()).of(words) == ()


def test_a_verdict_on_the_whole_or_on_the_product_by_its_name_is_overall():
    verdicts = ["worst [airline] ever", "never fly again", "[Zorbair] is terrible", "avoid"]
    found = grouped(
        *verdicts, "[airline] lost my luggage", capitals={"zorbair": (9, 10), "seat": (0, 30)}
    )
    assert [topic == "overall" for topic, _ in found] == [True] * 4 + [False]


def test_each_row_has_its_theme_and_a_topic_has_a_row_of_counts_with_none(cli):
    file = predictions("a.csv", [review(RUDE, KIND), review(RUDE, DARK)])
    cli("summarize", file, "--out=b.csv", "--counts=c.csv")
    assert [row["theme"] for row in load("b.csv")][:2] == ["staff was rude", "waiter was friendly"]
    counts = [[row[n] for n in ("topic", "theme", "mentioned", "request")] for row in load("c.csv")]
    assert counts[:5] == [
        ["staff", None, "2", "0"],
        ["staff", "staff was rude", "2", "0"],
        ["staff", "waiter was friendly", "1", "0"],
        ["dark mode", None, "1", "1"],
        ["dark mode", "dark mode was needed", "1", "1"],
    ]


def test_a_corrected_theme_is_kept(cli):
    cli("summarize", predictions("a.csv", [review(RUDE), review(RUDE)]), "--out=b.csv")
    rows = load("b.csv")
    rows[0]["theme"] = "shouting"
    cli("summarize", save("c.csv", list(rows[0]), *(r.values() for r in rows)), "--counts=d.csv")
    assert {row["theme"] for row in load("d.csv")} == {None, "shouting", "staff was rude"}


def test_saved_themes_give_the_same_counts_again_and_their_names_to_next_months_reviews(cli):
    trap = ("fees", "=high, 'hidden': #1", "negative")
    file = predictions("a.csv", [review(RUDE, ADS), review(RUDE, KIND), review(DARK, trap)])
    cli("summarize", file, "--save-themes=t.yaml", "--counts=b.csv")
    cli("summarize", file, "--topics=t.yaml", "--counts=c.csv")
    assert load("b.csv") == load("c.csv")

    path = Path("t.yaml")
    path.write_text(path.read_text().replace('"staff was rude":', '"manners":'))
    later = [("employees", "so rude", "negative"), ("battery", "draining", "negative")]
    cli("summarize", predictions("d.csv", [review(*later)]), "--topics=t.yaml", "--out=e.csv")
    assert [row["theme"] for row in load("e.csv")] == ["manners", "battery was draining"]


def test_saved_themes_of_a_later_format_are_refused(write):
    with pytest.raises(ValueError, match="format 2"):
        TopicFile.read(write("t.yaml", "format: 2\nprice: [cost]"), load_vectors())


@pytest.mark.parametrize(
    ("over", "groups"),
    [
        ("date:day", {"2025-02-28": 1, "2025-03-01": 2}),
        ("date:2025-03-01", {"before 2025-03-01": 1, "from 2025-03-01": 2}),
        ("date:March 2025", {"before 2025-03-01": 1, "from 2025-03-01": 2}),
        ("version:2.10", {"before 2.10": 2, "from 2.10": 1}),
    ],
)
def test_over_takes_a_day_a_date_or_a_version(cli, over, groups):
    cells = [("28/02/2025", "2.9"), ("01/03/2025", "v2.1.4"), ("01/03/2025", "2.10.0"), ("", "")]
    file = predictions("a.csv", [review(RUDE, date=day, version=each) for day, each in cells])
    cli("summarize", file, "--over", over, "--counts=c.csv")
    assert {row["group"]: int(row["reviews"]) for row in load("c.csv") if row["by"]} == groups


@pytest.mark.parametrize(
    ("over", "cause"),
    [
        ("date:2030-01-01", "No review's date is at or after"),
        ("date:01/02/2025", "date:2025-03-01"),
        ("date:2.10", "is no version"),
    ],
)
def test_a_cut_that_compares_nothing_is_refused(cli, over, cause):
    file = predictions("a.csv", [review(RUDE, date="2025-03-01")])
    assert cause in cli("summarize", file, "--over", over, code=1).err


def test_charges_that_many_meet_are_told_apart_by_what_they_are_for():
    bag, desk, fee = "had to pay for my [bag]", "charged for [check-in]", "hidden [fees]"
    more = ["[baggage] fee", "can't pay for a [bag]"]
    found = grouped(*[bag] * 15, *[desk] * 15, *[fee] * 40, *more)
    assert len({found[0], found[15], found[30]}) == 3
    assert found[-2:] == [found[0]] * 2
    assert found[0][1] == "had to pay for my bag"


def test_never_again_at_a_named_place_is_a_verdict():
    [(topic, _)] = set(grouped(*["will never stay at the [Zorbotel] again"] * 2, capitals={}))
    assert topic == "overall"


@pytest.mark.parametrize(("dirty", "leads"), [(70, False), (0, True)])
def test_all_else_about_a_thing_does_not_lead_beside_its_own_problems(tmp_path, dirty, leads):
    reviews = [review(("room", "dirty", "negative"))] * dirty
    reviews += [review(("room", "terrible", "negative"))] * 20
    summary = absc.analyze(predictions(tmp_path / "a.csv", reviews)).summary
    names = [summary.themes[theme].name for theme in summary.leading("negative")]
    assert ("room was terrible" in names) == leads
    assert "room was terrible" in [theme.name for theme in summary.themes]


def test_a_complaint_that_names_nothing_to_act_on_does_not_lead(tmp_path):
    reviews = [review(("holiday", "spoiled", "negative"), ADS)] * 5
    summary = absc.analyze(predictions(tmp_path / "a.csv", reviews)).summary
    assert len(summary.themes) == 2
    assert [summary.themes[n].name for n in summary.leading("negative")] == ["ads was too many"]


def test_what_fits_no_theme_is_less_typical_than_what_fits_one():
    counts = {
        Statement("staff", "rude", "rude staff", 0): ONCE,
        Statement("staff", "surly and slow", "surly and slow staff", 0): ONCE,
        Statement("", "told", "told", 0): ONCE,
    }
    grouping = Grouping(counts, load_vectors())
    *fitting, rest = grouping.closeness()
    assert grouping.of_statement[-1][1] == "(other complaints)"
    assert rest < min(fitting)
