"""The report in real Chromium."""

import re
import shutil
from itertools import permutations, product

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from distbli.core.words import has_dotless_i
from distbli.report.overview import overview_sections, write_overview
from distbli.report.pages import write_assets
from distbli.report.run_results import Runs
from distbli.store.folder import RunFolder

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
PHONE = {"width": 360, "height": 740}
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
def page(browser):
    """A tab that may log no problem, and ask for nothing outside a report."""
    page, problems, requests = browser.new_page(offline=True), [], []
    page.set_default_timeout(PATIENCE)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert page.evaluate("window.broken") is None
    page.close()
    assert problems == []
    assert requests
    assert [url for url in requests if not re.match("file:.*/report/[^/]*$|data:", url)] == []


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

    first = page.locator(".dictionary tbody tr:not(.heading)").first.locator("td")
    page.get_by_label("Search the dictionary").fill("Universite")
    expect(first.nth(0)).to_have_text("université")
    expect(first.nth(1)).to_have_text("university")
    for word in odd_words.values():
        page.get_by_label("Search the dictionary").fill(word)
        expect(first.nth(0)).to_have_text(word)
    page.get_by_label("Search the dictionary").fill("no such word")
    expect(page.locator(".dictionary output")).to_contain_text("No match")


def test_odd_words_stay_text_in_figures_on_a_phone(page, report, odd_words):
    page.set_viewport_size(PHONE)
    page.goto(next(report.glob("diagnosis*")).as_uri())
    draw_everything(page)
    ticks = page.locator(".twins .ytick text").all_text_contents()
    cells = page.locator("td bdi").all_text_contents()
    for word in ("maison", "guerre", "lundi", "ville"):
        assert odd_words[word] in ticks
        assert odd_words[word] in cells


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def search(page, query, name="dictionary"):
    """The source words that are listed for a query, and the message above them."""
    page.get_by_label(f"Search the {name}").fill(query)
    return texts(page, f".{name} td:first-child"), page.locator(f".{name} output").inner_text()


def filtered(page, query):
    page.get_by_label("Filter").fill(query)
    return sorted(texts(page, ".listing tbody tr:visible td:first-child"))


def test_a_long_list_of_results_shows_its_start_but_filters_and_sorts_them_all(page, made_up):
    pairs = [f"l{src}-l{tgt}" for src, tgt in permutations(range(10, 34), 2)]
    folder = RunFolder(
        made_up([("auto", 0, pair, 0.9 - at / 1000) for at, pair in enumerate(pairs)])
    )
    write_assets(folder)
    write_overview(folder, overview_sections(folder, Runs([folder])), [])
    page.goto(f"file://{folder.path('report', 'index.html')}")
    rows = page.locator(".listing tbody tr:not([hidden])")
    expect(page.locator(".listing output")).to_have_text("552 of 552 results, the first 500 shown")
    expect(rows).to_have_count(500)
    assert filtered(page, pairs[-1]) == [pairs[-1]]
    page.get_by_label("Filter").fill("")
    page.locator(".listing th button", has_text="P@1").first.click()
    expect(rows.first).to_contain_text(pairs[-1])
    page.locator(".listing .more").click()
    expect(rows).to_have_count(552)


def test_typed_accents_win_whatever_the_case(page, report, page_of):
    page.goto(page_of(report, "fr-en").as_uri())
    firsts = {
        "Où": "où",
        "OU": "ou",
        "Côte": "côte",
        "CÔTÉ": "côté",
        "A\u0300": "à",
        "Cœur": "cœur",
    }
    for query, first in firsts.items():
        words, message = search(page, query)
        assert (words[0], "is not" in message) == (first, False)
    assert search(page, "coeur")[0][:2] == ["coeur", "cœur"]
    assert search(page, "cœur")[0][:2] == ["cœur", "coeur"]
    assert search(page, "Prè")[0][0] == "près"  # though "premier" is more frequent


@pytest.mark.parametrize(
    ("language", "words", "query"),
    [
        ("tr", ["ilik", "ılık"], "ILIK"),
        ("tr", ["ılık", "ilik"], "İlik"),
        ("my words", ["strasse", "straße"], "Straße"),
        ("de", ["straßen", "straße"], "strasse"),
        ("pl", ["lodzie", "łódź"], "lodz"),
        ("el", ["οδοσκ", "οδός"], "ΟΔΟΣ"),
        ("fr", ["aujourd'huis", "aujourd'hui"], "Aujourd’hui"),
        ("hi", ["कलम", "कल"], "कल"),
        ("de", ["essen", "Essen"], "Essen"),
    ],
)
def test_the_search_knows_other_languages_letters(page, varied, language, words, query):
    page.goto((varied / "index.html").as_uri())
    data = {"sources": words, "targets": [[], []], "dotless": [has_dotless_i(language), False]}
    assert page.evaluate("([data, q]) => searcher(data)(q, [0, 1])[0].at", [data, query]) == 1


def test_an_absent_word_is_said_to_be_absent(page, report, page_of):
    page.goto(page_of(report, "fr-en").as_uri())
    assert search(page, "")[1] == "25 of 4,000 listed."
    words, message = search(page, "âne")
    assert message.startswith("“âne” is not among this dictionary's fr words.")
    assert "planète" in words
    assert texts(page, ".dictionary .heading") == ["Containing its letters"]
    assert search(page, "water")[0][0] == "eau"
    assert texts(page, ".dictionary .heading")[0] == "Translated as it"


def test_a_search_shows_its_first_match(page, report, page_of):
    page.goto(page_of(report, "fr-en").as_uri())
    for name in ("dictionary", "errors"):
        box = page.locator(f".{name} .tall")
        assert box.evaluate("box => { box.scrollTop = 200; return box.scrollTop }") == 200
        assert len(search(page, "e", name)[0]) == 25
        assert box.evaluate("box => box.scrollTop") == 0


def test_every_error_is_counted_listed_and_found(page, report, page_of):
    path = page_of(report, "fr-en")
    stored = pd.read_parquet(report.parent / "predictions" / f"{path.stem}.parquet")
    wrong = stored.query("tested and rank != 1").sort_values("frequency_rank")
    page.goto(path.as_uri())
    expect(page.locator(".error-count")).to_contain_text(f"{len(wrong)} of {len(stored):,} test")
    while page.locator(".errors .more").is_visible():
        page.locator(".errors .more").click()
    assert texts(page, ".errors td:first-child") == list(wrong.source)

    rarest = wrong.iloc[-1]
    assert search(page, rarest.source, "errors")[0][0] == rarest.source
    richest = wrong.loc[wrong.gold.map(len).idxmax()]
    search(page, richest.source, "errors")
    page.locator(".errors .rest").first.click()
    assert set(texts(page, ".errors td")[2].split(" · ")) == set(richest.gold)
    assert "“eau” is not among the errors" in search(page, "eau", "errors")[1]
    page.get_by_label("List").select_option(label=f"right ({len(stored) - len(wrong):,})")
    assert search(page, "eau", "errors")[0][0] == "eau"

    missed = wrong[wrong["rank"].isna()]
    page.get_by_label("List").select_option(label=f"no gold word in the first 100 ({len(missed)})")
    page.get_by_label("Order").select_option("most confident first")
    assert search(page, "", "errors")[1] == f"25 of {len(missed)} listed."
    highest = [f"{value:.2f}" for value in missed.confidence.nlargest(25)]
    assert texts(page, ".errors td:last-child") == highest


def test_no_obscenity_is_shown_unasked(page, report, page_of):
    obscene = {"ass", "baise", "bitch", "chatte", "cul", "culo", "fuck", "fucking", "putas", "shit"}
    for pair in ("es-fr", "en-fr", "fr-en"):
        page.goto(page_of(report, pair).as_uri())
        shown = page.inner_text("main") + page.text_content("#space + figure script")
        assert obscene & set(re.findall(r"\w+", shown)) == set()
    assert search(page, "chatte", "errors")[0] == ["chatte"]


def test_the_filter_finds_a_language_on_either_side(page, report):
    page.goto((report / "index.html").as_uri())
    assert filtered(page, "en") == ["en-fr"] * 2 + ["fr-en"] * 2
    assert filtered(page, "-en") == filtered(page, "FR-EN") == ["fr-en"] * 2
    assert filtered(page, "es- auto") == ["es-fr"]
    expect(page.locator(".listing output")).to_have_text("1 of 8 results")
    assert filtered(page, "zh") == []
    expect(page.locator(".listing output")).to_contain_text("No result matches “zh”")


@pytest.mark.parametrize("change", ["filter", "sort"])
def test_a_click_on_a_cell_after_filtering_or_sorting_keeps_the_tab(page, report, change):
    page.goto((report / "index.html").as_uri())
    if change == "filter":
        page.get_by_label("Filter").fill("fr-en")
    else:
        page.get_by_role("button", name="signal").click()
    page.locator(".listing tbody tr:visible td.number").first.click()
    page.locator(".listing tbody a:visible").first.click()
    expect(page.locator(".verdict")).to_be_visible()


def test_on_a_phone_long_words_leave_the_confidence_whole(page, report, page_of, odd_words):
    page.set_viewport_size(PHONE)
    page.goto(page_of(report, "fr-en").as_uri())
    for kinds, query in ((0, ""), (4, odd_words["maison"])):
        page.get_by_label("List").select_option(index=kinds)
        for name in ("errors", "dictionary"):
            assert search(page, query, name)[0]
            box = page.locator(f".{name} .scroll")
            assert box.evaluate("box => box.scrollWidth - box.clientWidth") == 0


def test_going_back_keeps_boxes_and_rows_together(page, report, page_of):
    page.goto((report / "index.html").as_uri())
    page.get_by_label("Show").select_option("signal of unsupervised")
    filtered(page, "fr-en auto")
    page.locator(".listing tbody a:visible").click()
    search(page, "eau")
    page.go_back()
    expect(page.get_by_label("Filter")).to_have_value("fr-en auto")
    expect(page.locator(".listing tbody tr:visible")).to_have_count(1)
    expect(page.locator(".view:visible")).to_contain_text("by signal")
    page.go_forward()
    expect(page.get_by_label("Search the dictionary")).to_have_value("eau")
    expect(page.locator(".dictionary td").first).to_have_text("eau")


def test_on_a_phone_rows_show_their_config_and_toolbars_cover_nothing(page, report, page_of):
    page.set_viewport_size(PHONE)
    page.goto((report / "index.html").as_uri())
    for name in ("auto", "unsupervised"):
        box = page.locator(".listing").get_by_role("cell", name=name).first.bounding_box()
        assert box["x"] + box["width"] < PHONE["width"]
    for path in (report / "index.html", page_of(report, "fr-en")):
        page.goto(path.as_uri())
        draw_everything(page)
        covered = page.evaluate("""() => all(".modebar").map((bar) => {
            const a = bar.getBoundingClientRect(), range = document.createRange();
            return all("svg text, h2, h3, p, figcaption").filter((text) => {
                range.selectNodeContents(text);
                return text.checkVisibility() && [...range.getClientRects()].some((b) =>
                    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom);
            }).map((text) => text.textContent);
        })""")
        assert covered
        assert not any(covered), covered


def test_printing_draws_the_figures_that_were_not_scrolled_to(page, report, page_of):
    page.set_viewport_size({"width": 1400, "height": 150})
    page.goto(page_of(report, "fr-en").as_uri())
    page.wait_for_function("window.Plotly")
    expect(page.locator(".drawn")).to_have_count(0)
    page.evaluate("""addEventListener("beforeprint", () => window.printed = all(".plot").map(
        (one) => one.querySelector(".trace") && +one.querySelector("svg").getAttribute("width")
    ))""")
    page.pdf()
    widths = page.evaluate("window.printed")
    assert len(widths) == 4
    assert all(width and width <= 680 for width in widths), widths
    expect(page.locator("#space + figure .main-svg").first).to_have_attribute("width", "1148")


# For each kind of page: what it says, and what it must not.
PAGES = {
    ("aa-zz", "auto"): (
        ["Not aligned, when tried directly", "under the 1.35 needed", "Do not use this", "Guesses"],
        ["cut at", "expected", "aligned spaces", "distbli translate", "selected", "construction"],
    ),
    ("aa-ee", "auto"): (["ended in an error", "ee.vec", "tries it again"], ["Aligned d", "Search"]),
    ("aa-dd", "auto"): (["out of date", "earlier result", "dd.vec", "Aligned"], ["in an error"]),
    ("aa-cc", "auto"): (["no gold has checked them", "expected precision"], ["by gold", "Errors"]),
    ("aa-bb", "auto"): (["test words, by gold", "0 of", "other configs and seeds"], ["held-out"]),
    ("xx-yy", "lsa"): (
        ["directly, by LSA of parallel text", "0.20 is enough"],
        ["1.35", "Restart"],
    ),
    ("xx-yy", "parallel"): (
        ["by word links in", "1.35", "rival translations"],
        ["held-out", "agreement"],
    ),
}


@pytest.mark.parametrize(("pair", "method"), PAGES)
def test_each_kind_of_result_gets_its_own_page(page, varied, page_of, pair, method):
    page.set_viewport_size(PHONE)
    page.goto(page_of(varied, pair, method).as_uri())
    draw_everything(page)
    text, (said, unsaid) = page.inner_text("main"), PAGES[pair, method]
    assert [words for words in said if words not in text] == []
    assert [words for words in unsaid if words in text] == []


def test_a_run_with_several_seeds_and_documents(page, varied):
    page.set_viewport_size(PHONE)
    page.goto((varied / "index.html").as_uri())
    draw_everything(page)
    groups = [" ".join(text.split()) for text in texts(page, "#failures ~ .group")]
    assert re.match(r"error 2 results .* aa-ee \(seed 0\), aa-ee \(seed 1\)$", groups[0])
    assert re.match(r"out of date 1 result .* aa-dd \(seed 0\)$", groups[1])
    assert filtered(page, "out of date") == ["aa-dd (seed 0)"]
    assert filtered(page, "aligned zz") == []
    assert filtered(page, "bb seed 1") == ["aa-bb (seed 1)"]
    page.locator(".listing tbody a:visible").click()
    expect(page.locator("main > p").first).to_contain_text("seed 1")
    page.get_by_role("link", name="auto").click()
    expect(page.locator("main > p").first).to_contain_text("seed 0")

    page.get_by_role("link", name="distbli report").click()
    page.get_by_role("link", name="Documents of xx-yy").click()
    draw_everything(page)
    assert page.locator(".plot").first.locator(".point").count() == 16
    assert {"LSA", "symmetry", "dimension"} <= set(texts(page, ".terms dt"))


def test_from_the_overview_to_an_example_of_a_rival(page, without_ray, tmp_path):
    nouns = {"layer": "taso", "image": "kuva", "brush": "suti", "curve": "käyrä", "pixel": "piste"}
    verbs = {"delete": "poista", "copy": "kopioi", "show": "näytä", "hide": "piilota"}
    lines = {"en": [], "fi": []}
    for number, ((verb, verbi), (noun, nomini)) in enumerate(product(verbs.items(), nouns.items())):
        opacity = "peittokyky" if verb == "show" else "peitto"
        lines["en"] += [f"{verb} {noun}", f"{verb} {noun} opacity <img src={number}>"]
        lines["fi"] += [f"{verbi} {nomini}", f"{verbi} {nomini}n {opacity} <img src={number}>"]
    (tmp_path / "text").mkdir()
    for name in lines:
        (tmp_path / f"text/{name}.txt").write_text("\n".join(lines[name]), "utf-8")
    out = tmp_path / "out"
    without_ray(
        "run", f"data.text={tmp_path}/text", "method=parallel", "pairs=[en-fi]", f"out={out}"
    )
    without_ray("report", out)

    page.set_viewport_size(PHONE)
    page.goto((out / "report/index.html").as_uri())
    assert float(page.inner_text(".matrix a")) < 50  # a ratio, and no percentage
    assert "held-out" not in page.inner_text("main")
    page.get_by_role("link", name="Terms of en-fi").click()
    rows = page.locator(".term-list tbody tr:visible")
    page.get_by_label("Search the terms").fill("KAYRA")
    expect(rows.filter(has_text="layer")).to_have_count(0)
    expect(rows.first).to_contain_text("curve")
    page.get_by_label("Search the terms").fill("")
    page.get_by_label("List").select_option("terms with rivals")
    expect(rows.filter(has_not=page.locator(".rival"))).to_have_count(0)
    row = rows.filter(has=page.locator("td > bdi").get_by_text("opacity", exact=True))
    assert row.locator("summary").all_inner_texts() == ["peitto 15", "peittokyky 5"]
    row.locator(".rival summary").click()
    expect(row.locator("mark:visible")).to_have_text(["opacity", "peittokyky"])
    expect(row.locator("p:visible").first).to_contain_text("<img src=")
    draw_everything(page)
