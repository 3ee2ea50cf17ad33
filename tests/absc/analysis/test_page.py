"""The report in Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from absc.analysis import quotes
from absc.cli.main import main
from tests.absc.analysis.tables import predictions, review

TRAP = """</script><img src=x onerror="document.title='run'"><!--<script>{{7*7}}&amp;"""
COUNTS_AND_MATCHES = """() => [...document.querySelectorAll("a[data-count]")].map((link) => {
    link.click();
    return [Number(link.dataset.count), document.getElementById("status").textContent];
})"""


def shops():
    """The waiters of York turn rude in the summer."""
    for n in range(96):
        shop, month = ("Leeds", "York")[n % 2], n // 8 + 1
        staff = ("staff", "kind", "positive")
        if shop == "York" and month > 4:
            staff = ("waiter", "rude", "negative")
        soup = ("soup", ("hot", "tasty", "cold")[n % 3], ("neutral", "positive", "negative")[n % 3])
        yield review(staff, soup, shop=shop, date=f"2024-{month:02}-01")
    yield review(("soup", "thin", "negative"), text="😀😀 Such thin soup", shop="Hull", date="")
    yield review((TRAP, TRAP, "negative"), text=f"See {TRAP}", shop=TRAP, date="2024-01-01")
    yield review(text="We went on a Monday.", shop="York", date="2024-01-01")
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

    def open_(reviews):
        folder = tmp_path_factory.mktemp("report")
        file, out = predictions(folder / "<b>.csv", reviews), folder / "report.html"
        main(["summarize", str(file), "--by=shop", "--over=date:quarter", f"--out={out}"])
        page = browser.new_page(offline=True)
        page.on("pageerror", problems.append)
        page.on("console", problems.append)
        page.on("request", lambda r: r.url.startswith(out.as_uri()) or problems.append(r))
        page.goto(out.as_uri())
        return page

    yield open_
    assert problems == []


@pytest.fixture(scope="module")
def page(open_report):
    return open_report(list(shops()))


def test_it_leads_with_complaints_and_praise_and_says_what_was_skipped(page):
    assert page.locator(".lead .negative .name").all_text_contents()[:2] == ["soup", "staff"]
    assert page.locator(".lead .positive .name").all_text_contents() == ["staff", "soup"]
    findings = page.inner_text("#findings")
    assert "More complaints about staff where shop is York. 32 of 49 reviews" in findings
    assert "soup" not in findings
    assert "1 row was skipped: 1 for no text (first in row 100)" in page.inner_text("#about")
    assert "sample" not in page.inner_text("body")


def test_every_count_leads_to_just_as_many_reviews(page):
    pairs = page.evaluate(COUNTS_AND_MATCHES)
    assert len(pairs) > 100
    assert [count for count, _ in pairs] == [int(status.split()[0]) for _, status in pairs]


def test_a_click_and_a_search_show_the_reviews_with_their_words_marked(page):
    page.locator(".lead .negative .count").first.click()
    assert page.locator("article").count() == 20
    page.click("#more")
    assert page.locator("article").count() == 33
    page.fill("input[type=search]", "SUCH thin")
    assert page.locator("article mark").all_text_contents() == ["thin", "soup"]


def test_users_text_stays_text(page):
    page.evaluate("document.getElementById('clear').click()")
    page.fill("input[type=search]", "onerror")
    assert page.text_content("article .text") == f"See {TRAP}"
    assert TRAP in page.locator(".row .name bdi").all_text_contents()
    assert page.title() == "What the reviews say: <b>.csv"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_it_fits_a_phone_and_prints_its_topics_open(page):
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#topic-1 blockquote").first.is_visible()
    assert not page.locator("#reviews").is_visible()
    page.emulate_media(media="screen")


def test_the_leading_quotes_are_of_different_reviews_that_mean_them(open_report):
    rant = [
        ("soup", "great", "positive"),
        ("staff", "rude", "negative"),
        ("bill", "high", "negative"),
    ]
    reviews = [rant, rant, [("soup", "tasty", "positive")], [("staff", "slow", "negative")]]
    page = open_report([review(*each, shop="York", date="2024-01-01") for each in reviews])
    (praise,) = page.locator(".lead .positive blockquote").all_inner_texts()
    assert "tasty" in praise

    both = [("staff", "rude", "negative"), ("bill", "high", "negative")]
    reviews = [both, [("bill", "wrong", "negative")], [("staff", "slow", "negative")]]
    page = open_report([review(*each, shop="York", date="2024-01-01") for each in reviews])
    complaints = page.locator(".lead .negative blockquote").all_inner_texts()
    assert len({quote.rpartition("line")[2] for quote in complaints}) == 2


def test_a_page_with_a_sample_says_so_and_still_counts_every_review(open_report, monkeypatch):
    monkeypatch.setattr(quotes, "_BUDGET", 3000)
    page = open_report(list(shops()))
    assert len(page.text_content("#data")) < 4000
    assert "holds a sample of the texts" in page.inner_text("#about")
    page.locator(".lead .positive .count").first.click()
    assert " of the 64 reviews. This page holds only a sample." in page.inner_text("#status")
