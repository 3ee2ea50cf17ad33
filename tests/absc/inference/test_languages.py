"""Text in a language that a run never saw gets no label."""

import json
from pathlib import Path

import pytest

import absc
from absc.data.languages import other_languages, training_languages
from tests.absc.cli.test_predict import printed, save

ENGLISH = ["The soup was lovely and the waiter was kind.", "We would not eat this soup again."]
GERMAN = ["Die Suppe war herrlich", "Wir würden diese Suppe nicht noch einmal bestellen."]
SHORT = ["Great soup", "ok", "👍👍", "5", "", "Pizza fantastica!", "Chicken tikka masala", "Good"]


def test_a_corpus_teaches_its_frequent_languages():
    english = [f"{ENGLISH[0]} {n}" for n in range(30)]
    assert training_languages([*english, GERMAN[0], *SHORT]) == ["en"]
    assert training_languages([*english, *GERMAN]) == ["en", "de"]
    assert training_languages(["5", "👍"]) == []


def test_short_rows_and_borrowings_are_kept_in_a_mixed_file():
    languages = other_languages([*ENGLISH, *SHORT, *GERMAN, "汤很好喝"], ["en"])
    assert languages == [None] * (len(ENGLISH) + len(SHORT)) + ["de", "de", "zh"]
    assert other_languages([*ENGLISH, *GERMAN], ["en", "de"]) == [None] * 4


def test_the_other_rows_settle_a_doubtful_one():
    spanish = [f"La habitación número {n} era pequeña, pero estaba muy limpia." for n in range(9)]
    assert other_languages(["muy bueno", *ENGLISH], ["en"])[0] is None
    assert other_languages(["muy bueno", ENGLISH[0], *spanish], ["en"])[:2] == ["es", None]


@pytest.mark.real
@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "zh"])
def test_real_reviews(corpora, language):
    lines = (corpora / "m-absa" / "hotel" / language / "dev.txt").read_text("utf-8").splitlines()
    languages = other_languages([line.partition("####")[0] for line in lines], ["en"])
    share = sum(map(bool, languages)) / len(lines)
    assert share <= 0.005 if language == "en" else share >= 0.9


def test_predict_skips_another_language_and_evaluate_does_not(cli, train, write):
    train("trees=position")
    rows = [[GERMAN[0], "Suppe", "positive"], [ENGLISH[1], "soup", "negative"]]
    file = save("a.csv", ["text", "aspect", "label"], *rows)
    output = cli("predict", "run", file)
    german, english = printed(output)
    assert (german["label"], german["aspect"], english["skipped"]) == (None, "Suppe", None)
    assert german["skipped"] == "another language (German)"
    assert "not in English. --any-language" in output.err
    assert all(row["label"] for row in printed(cli("predict", "run", file, "--any-language")))

    (row,) = printed(cli("predict", "run", "--text", GERMAN[0], "--aspect", "Suppe"))
    assert (row["label"], row["skipped"]) == (None, german["skipped"])
    term = '<aspectTerm term="Suppe" polarity="positive" from="4" to="9"/>'
    sentence = f"<sentence><text>{GERMAN[0]}</text><aspectTerms>{term}</aspectTerms></sentence>"
    (row,) = printed(cli("predict", "run", write("a.xml", f"<sentences>{sentence}</sentences>")))
    assert row["skipped"] == german["skipped"]

    model = absc.load("run")
    assert [prediction.aspect for prediction in model.predict_file(file)] == ["soup"]
    for call in (lambda: model.predict(GERMAN[0], "Suppe"), lambda: model.extract(GERMAN[0])):
        with pytest.raises(absc.InputError, match="any_language=True"):
            call()
    assert absc.load("run", any_language=True).predict(GERMAN[0], "Suppe").label

    cli("evaluate", "run", file, "--out", "scores")
    (result,) = Path("scores").rglob("result.json")
    assert len(json.loads(result.read_text())["predictions"]["predicted"]) == 2


def test_plain_english_needs_no_identifier_and_a_quotation_of_it_does(monkeypatch):
    quoting = "Wir waren im Hotel The Grand and Spa, und das Zimmer war sehr klein und laut."
    assert other_languages([quoting, "Het was zo vies dat we in de auto sliepen"], ["en"]) == [
        "de",
        "nl",
    ]
    assert other_languages(ENGLISH[:1], ["de"]) == ["en"]
    monkeypatch.setattr("absc.data.languages._identifier", None)
    assert other_languages(ENGLISH, ["en"]) == [None, None]
