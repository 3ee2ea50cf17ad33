"""The report in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from absc.analysis import quotes
from absc.cli.main import main
from tests.absc.analysis.tables import predictions, review

TRAP = """</script><img src=x onerror="document.title='run'"><!--<script>{{7*7}}&amp;"""
COUNTS_AND_MATCHES = """() => [...document.querySelectorAll("a[data-count]")].map((link) => {
    show(Object.fromEntries(new URLSearchParams(link.hash.slice(1))));
    return [Number(link.dataset.count), document.getElementById("status").textContent];
})"""
VIEW = """() => [
    scrollY,
    document.activeElement.outerHTML.slice(0, 200),
    [...new FormData(document.forms[0]).values()],
    [...document.querySelectorAll("details[open]")].map((row) => row.id),
    document.getElementById("results").textContent,
]"""
SPELLINGS = [
    "The wifi is fine.", "No Wi-Fi at all.", "Their wi fi is free.",
    "We saw bedbugs.", "We saw bed bugs.", "One bed-bug bit me.", "The bed had no bugs.",
    "A café by the sea.", "The cafe is small.", "We didn’t wait.", "I didnt stay.",
    "A rat ran by.", "Rats!", "We rate it highly, for its rather odd decoration.",
    "The colour is organised.", "The color is organized.", "Die Straße ist laut.", "房间很干净",
    "Room service was quick.", "The service in our room was quick.",
]  # fmt: skip


def shops():
    """The waiters of York turn rude in the summer, and the cards fail everywhere in the autumn."""
    for n in range(96):
        shop, month = ("Leeds", "York")[n % 2], n // 8 + 1
        is_rude = shop == "York" and month > 4
        staff = ("waiter", "rude", "negative") if is_rude else ("staff", "kind", "positive")
        soup = ("soup", ("hot", "tasty", "cold")[n % 3], ("neutral", "positive", "negative")[n % 3])
        more = [("card", "charged twice", "negative")] * (month > 9 and n % 4 < 2)
        more += [("terrace", "needed", "request")] * (n % 8 == 0)
        stars = 5 - 3 * is_rude - (n % 3 == 2)
        yield review(staff, soup, *more, shop=shop, date=f"2024-{month:02}-01", stars=stars)
    yield review(("soup", "thin", "negative"), text="😀😀 Such thin soup", shop="Hull", date="")
    yield review((TRAP, TRAP, "negative"), text=f"See {TRAP}", shop=TRAP, date="2024-01-01")
    yield review(text="We went on a Monday.", shop="York", date="2024-01-01", stars=1)
    yield review(text="", shop="York", date="2024-01-01")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def open_report(browser, tmp_path_factory):
    """Opens a report offline. Nothing may be fetched, and no script may fail."""
    problems = []

    def open_(reviews, *options, **device):
        folder = tmp_path_factory.mktemp("report")
        file, out = predictions(folder / "<b>.csv", reviews), folder / "report.html"
        main(["summarize", str(file), "--by=shop", "--over=date:quarter", f"--out={out}", *options])
        page = browser.new_page(offline=True, **device)
        page.on("pageerror", problems.append)
        page.on("console", problems.append)
        page.on("request", lambda r: r.url.startswith(out.as_uri()) or problems.append(r))
        page.goto(out.as_uri())
        return page

    yield open_
    assert problems == []


@pytest.fixture(scope="module")
def _shops(open_report):
    page = open_report(list(shops()))
    return page, page.url.partition("#")[0]


@pytest.fixture
def page(_shops):
    page, address = _shops
    page.goto("about:blank")
    page.goto(address)
    return page


def view(page):
    page.wait_for_function("() => saving === null")
    return page.evaluate(VIEW)


def found(page, words):
    page.fill("input[type=search]", words)
    return page.locator("article .text").all_text_contents()


def test_it_leads_with_the_costliest_problem_and_then_what_is_asked_for_and_loved(page):
    names = page.locator("#fix .name").all_text_contents()
    assert names[:2] == ["waiter was rude", "soup was cold"]
    assert page.locator("#fix blockquote").count() == len(names)
    effect = re.search(r"−([\d.]+) stars", page.inner_text("#fix li"))[1]
    assert float(effect) == pytest.approx(3, abs=0.15)
    assert "association" in page.inner_text("#fix .note")
    assert page.locator(".lead.request .name").all_text_contents() == ["terrace was needed"]
    assert page.locator(".lead.positive .name").first.text_content() == "staff was kind"
    assert "row" in page.inner_text("#fix blockquote small")


def test_it_says_what_changed_what_is_new_and_how_far_to_trust_it(page):
    findings = page.locator("#findings li").all_inner_texts()
    assert findings[0].split()[0] == "New"
    assert "York has more complaints: “waiter was rude”. 32 of 49 reviews" in "".join(findings)
    assert "in 2024-Q4: “card was charged twice”" in "".join(findings)
    assert "soup" not in "".join(findings)
    about = page.inner_text("#about")
    assert "No complaint was found in 1 of the 12 lowest-rated reviews" in about
    assert "read from “review”, in English" in about
    assert "1 row was skipped: 1 for no text (first in row 100)" in about
    page.locator("#about a").first.click()
    assert page.locator("article .text").all_text_contents() == ["We went on a Monday."]


def test_nothing_trivial_stands_out_by_the_rating(open_report):
    page = open_report(list(shops()), "--by=stars")
    assert "stars 1" not in page.inner_text("#findings").lower()
    assert "stars 2" not in page.inner_text("#findings").lower()


def test_every_count_leads_to_just_as_many_reviews(page):
    pairs = page.evaluate(COUNTS_AND_MATCHES)
    assert len(pairs) > 100
    assert [count for count, _ in pairs] == [int(status.split()[0]) for _, status in pairs]
    assert min(count for count, _ in pairs) > 0


def test_reload_back_forward_and_a_sent_address_keep_the_view(page, browser):
    page.click("#topic-0 summary .name")
    link = page.locator("#topic-0 .terms a").first
    link.scroll_into_view_if_needed()
    link.focus()
    before = view(page)
    link.click()
    page.select_option("[name=in0]", label="York")
    page.click("#more")
    page.focus("input")
    page.mouse.wheel(0, 300)
    page.wait_for_timeout(300)
    after = view(page)
    assert before != after

    page.reload()
    assert view(page) == after
    other = browser.new_page(offline=True)
    other.goto(page.url)
    assert view(other) == after
    page.go_back()
    assert page.input_value("[name=in0]") == ""
    page.go_back()
    assert view(page) == before
    page.go_forward()
    page.go_forward()
    assert view(page) == after


def test_a_group_narrows_what_a_finding_led_to(page):
    page.locator("#findings li", has_text="since").locator("a").first.click()
    assert page.locator("[name=in1] option:checked").text_content().startswith("since 2024-Q")
    period, about = page.input_value("[name=in1]"), page.input_value("[name=about]")
    page.select_option("[name=in0]", label="York")
    assert (page.input_value("[name=in1]"), page.input_value("[name=about]")) == (period, about)
    assert "2024-Q1" not in page.inner_text("#results")


def test_the_search_knows_words_phrases_accents_and_spellings(open_report):
    page = open_report([review(text=text, shop="York", date="2024-01-01") for text in SPELLINGS])
    expected = {
        ("wifi", "WI-FI", "wi fi"): SPELLINGS[:3],
        ("bedbugs", '"bed bugs"', "“bed bug”"): SPELLINGS[3:6],
        ("bed bugs",): SPELLINGS[3:7],
        ("café", "cafe"): SPELLINGS[7:9],
        ("didn’t", "didn't", "didnt"): SPELLINGS[9:11],
        ("rat", "rats"): SPELLINGS[11:13],
        ("colour organized", "color organised"): SPELLINGS[14:16],
        ("strasse", "Straße"): SPELLINGS[16:17],
        ("干净",): SPELLINGS[17:18],
        ("(.*", "\\"): [],
    }
    for queries, texts in expected.items():
        for query in queries:
            assert sorted(found(page, query)) == sorted(texts), query
    assert found(page, "room service") == SPELLINGS[18:]
    assert page.locator("mark.hit").all_text_contents() == ["Room service", "service", "room"]


def test_a_word_with_complaints_gives_complaints_about_it_and_the_clearest_first(open_report):
    cold, rude = ("soup", "cold", "negative"), ("staff", "rude", "negative")
    unsure, opinions = review(cold, text="Maybe the soup was cold.", shop="", date="2024-01-01")
    opinions[0].probabilities["negative"] = 0.4
    long = "Word after word. " * 40 + "The soup was cold. " + "Word after word. " * 40
    page = open_report(
        [
            (unsure, opinions),
            review(("soup", "tasty", "positive"), rude, shop="", date="2024-01-01"),
            review(cold, text=long, shop="", date="2024-01-01"),
        ]
    )
    page.select_option("[name=sentiment]", label="Complaints")
    assert len(found(page, "soup")) == 2
    page.locator("#fix .name", has_text="soup").click()
    excerpt, last = page.locator("article .text").all_text_contents()
    assert last == unsure["review"]
    assert set(re.findall(r"\w+", excerpt)) <= {*re.findall(r"\w+", long), "Read", "all"}


def test_marks_count_an_emoji_as_one(page):
    found(page, "SUCH")
    assert page.locator("article mark").all_text_contents() == ["Such", "thin", "soup"]


def test_users_text_stays_text(page):
    assert found(page, "onerror") == [f"See {TRAP}"]
    assert TRAP in page.locator(".row .name bdi").all_text_contents()
    assert page.title() == "What the reviews say: <b>.csv"
    page.goto(f"{page.url.partition('#')[0]}#only=constructor&in0=<img>&about=9999&at=x&focus=x")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_groups_are_sorted_with_their_counts_and_each_has_a_chart_over_time(page):
    rows = page.locator("#by-0 summary").all_inner_texts()
    assert [row.split()[:4] for row in rows[:2]] == [
        ["York", "49", "reviews", "37"],
        ["Leeds", "48", "reviews", "20"],
    ]
    page.locator("#by-0 summary").first.click()
    page.locator("#by-0 details[open] .columns a").nth(3).click()
    assert page.inner_text("#status") == "12 reviews"


@pytest.mark.parametrize("width", [320, 390])
def test_on_a_phone_a_tap_opens_a_topic_and_all_can_be_read(open_report, width):
    device = {"viewport": {"width": width, "height": 700}, "has_touch": True, "is_mobile": True}
    page = open_report([each for each in shops() if each[0]["shop"] != TRAP], **device)
    for row, part in (("#topic-0", ".name"), ("#topic-1", ".wing")):
        page.locator(f"{row} summary {part}").first.tap()
        assert page.locator(f"{row} blockquote").first.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (
        page.evaluate("document.getElementById('to-search').getBoundingClientRect().right") <= width
    )
    sizes = """(all) => all.filter((each) => each.offsetHeight)
        .map((each) => parseFloat(getComputedStyle(each).fontSize))"""
    assert min(page.locator("b, small, .ticks, nav a").evaluate_all(sizes)) >= 12


def test_the_first_screen_prints_as_one_page(open_report):
    things = "soup room wifi bed pool parking noise elevator shower bill towel gym view menu"
    labels = ["negative", "positive", "request"]
    page = open_report(
        [
            review(
                (thing, "so-so", label),
                text=f"{'Oh ' * 28}the {thing} was so-so {'oh ' * 28}",
                shop="York",
                date="2024-01-01",
                stars=1 + n,
            )
            for thing in things.split()
            for label in labels
            for n in range(5)
        ]
    )
    assert page.locator("#top .theme").count() == 18
    page.evaluate("document.querySelectorAll('main > section').forEach((each) => each.remove())")
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


def test_the_leading_quotes_are_of_different_reviews_that_mean_them(open_report):
    rant = [
        ("soup", "tasty", "positive"),
        ("staff", "rude", "negative"),
        ("bill", "high", "negative"),
    ]
    reviews = [rant, rant, [("soup", "tasty", "positive")]]
    page = open_report([review(*each, shop="York", date="2024-01-01") for each in reviews])
    assert page.text_content(".lead.positive blockquote small").endswith("row\xa03")
    assert len(set(page.locator("#fix blockquote small").all_text_contents())) == 2


def test_a_page_with_a_sample_says_so_and_still_counts_every_review(open_report, monkeypatch):
    monkeypatch.setattr(quotes, "_BUDGET", 3000)
    page = open_report(list(shops()))
    assert len(page.text_content("#data")) < 4500
    assert "holds a sample of the texts" in page.inner_text("#about")
    assert "64 reviews" in page.inner_text(".lead.positive .count")
    page.locator(".lead.positive .name").first.click()
    assert "in this page’s sample" in page.inner_text("#status")
