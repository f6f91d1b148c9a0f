"""The report in real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
PATIENCE = 120_000  # ms; nothing here is timed

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=FLAGS.split()
        )


@pytest.fixture
def page(browser, report):
    """A tab that may log no problem, and ask for nothing outside the report."""
    page, problems, requests = browser.new_page(offline=True), [], []
    page.set_default_timeout(PATIENCE)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert page.evaluate("window.broken") is None
    page.close()
    assert problems == []
    assert f"{report.as_uri()}/plotly.min.js" in requests
    assert [url for url in requests if not url.startswith((report.as_uri(), "data:"))] == []


def draw_everything(page):
    """Figures are drawn once they are on the screen."""
    height = page.evaluate("document.documentElement.scrollHeight")
    page.set_viewport_size(page.viewport_size | {"height": height})
    expect(page.locator(".plot:visible:not(.drawn)")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_from_the_heat_map_to_a_word(page, report, odd_words):
    page.goto((report / "index.html").as_uri())
    expect(page.locator("h1")).to_have_text("odd <i>run")
    page.get_by_label("Filter").fill("fr-en unsup")
    expect(page.locator(".listing tbody tr:visible")).to_have_count(1)
    page.get_by_label("Show").select_option("signal of unsupervised")
    draw_everything(page)

    page.locator('.matrix:visible a[title^="fr-en"]').click()
    expect(page.locator("h1")).to_have_text("fr-en")
    expect(page.locator("main > p").first).to_contain_text("unsupervised")
    draw_everything(page)
    assert page.locator("#space + figure .textpoint text").count() > 10

    first = page.locator(".dictionary tbody tr").first.locator("td")
    page.get_by_label("Search").fill("Universite")
    expect(first.nth(0)).to_have_text("université")
    expect(first.nth(1)).to_have_text("university")
    for word in odd_words.values():
        page.get_by_label("Search").fill(word)
        expect(first.nth(0)).to_have_text(word)
    page.get_by_label("Search").fill("no such word")
    expect(page.locator(".dictionary output")).to_contain_text("No match")


def test_odd_words_stay_text_in_figures_on_a_phone(page, report, odd_words):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(next(report.glob("diagnosis*")).as_uri())
    draw_everything(page)
    ticks = page.locator(".twins .ytick text").all_text_contents()
    cells = page.locator("td bdi").all_text_contents()
    for word in ("maison", "guerre", "lundi", "ville"):
        assert odd_words[word] in ticks
        assert odd_words[word] in cells
