"""What the pages say, read from their HTML."""

import json
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote

import pandas as pd
import plotly.graph_objects as go
import pytest

from distbli.report.excerpts import read_excerpt
from distbli.report.run_results import Runs
from distbli.store.folder import RunFolder
from distbli.store.schemas import encode_rows


def embedded(page):
    found = re.findall(r'<script type="application/json">(.*?)</script>', page.read_text())
    return [json.loads(text) for text in found]


def text_of(page):
    without_data = re.sub(r"<script.*?</script>", "", page.read_text())
    return " ".join(re.sub(r"<[^>]*>", " ", without_data).split())


def result_of(out, config="auto", pair="fr-en"):
    [result] = Runs([RunFolder(out)]).by_cell[config, tuple(pair.split("-"))]
    return result


def test_every_page_is_linked_and_every_link_is_a_file_of_the_report(report):
    pages = {page.name for page in report.glob("*.html")}
    links = {
        unquote(link)
        for name in pages
        for link in re.findall(r'<[^>]* (?:href|src)="([^"#]+)"', (report / name).read_text())
    }
    assert len(pages) == 1 + 8 + 1
    assert links == pages | {"data:,", "report.css", "report.js"}


def test_plotly_knows_every_attribute_of_the_figures(report):
    pages = [report / "index.html", report / result_of(report.parent).page, *report.glob("diag*")]
    figures = [one for page in pages for one in embedded(page) if "layout" in one]
    assert len(figures) > 20
    for figure in figures:
        go.Figure(figure["data"], figure["layout"] | {"template": {}})


def test_the_heat_map_and_a_pair_show_the_stored_results(report):
    rows = pd.read_parquet(report.parent / "results").query("method == 'auto'")
    page = (report / "index.html").read_text()
    at = re.findall("<option>(.*?)</option>", page).index("P@1 of auto")
    heat = re.findall(r'<table class="matrix.*?</table>', page, re.DOTALL)[at]
    targets = re.findall("<span>(.*?)</span>", heat)
    lines = dict(re.findall(r'<th scope="row"[^>]*>(.*?)</th>(.*?)</tr>', heat, re.DOTALL))
    for row in rows.itertuples():
        cell = re.findall("<td>(.*?)</td>", lines[row.src], re.DOTALL)[targets.index(row.tgt)]
        assert cell.endswith(f">{100 * row.p_at_1:.0f}</a>")

    result = result_of(report.parent)
    at_k, by_frequency, by_confidence = embedded(report / result.page)[:3]
    stored = [result.row[f"p_at_{k}"] for k in (1, 5, 10, 20, 50, 100)]
    assert at_k["data"][0]["y"] == pytest.approx(stored, abs=1e-5)
    for bands in (by_frequency["data"][-1]["y"], by_confidence["data"][-1]["y"]):
        assert sum(bands) / len(bands) == pytest.approx(stored[0], abs=0.002)
    assert bands[0] < stored[0] < bands[-1]


@pytest.mark.parametrize("words", [1, 819, 820, 4000, 5000])
def test_an_excerpt_is_the_top_of_the_dictionary(sample_run, words):
    result = result_of(sample_run)
    whole = result.folder.read_piece("dictionaries", result.piece).to_pandas()
    expected = whole.query("rank <= 5").groupby("source", sort=False)["target"].agg(list)
    excerpt = read_excerpt(result.folder, result.piece, words)
    assert excerpt.total == len(expected)
    assert excerpt.sources == list(expected.index[:words])
    assert excerpt.targets == list(expected[:words])


@pytest.fixture
def one_result(sample_run, tmp_path):
    """The shared run at the moment when it had finished one direction."""
    out = shutil.copytree(sample_run, tmp_path / "out", ignore=shutil.ignore_patterns("units"))
    result = result_of(out)
    for file in (out / "results").glob("c*"):
        if file.name != result.piece.file_name:
            file.unlink()
    return out, result


def test_a_run_in_progress_without_gold_needs_no_ray(one_result):
    out, result = one_result
    scores = ("p_at", "mrr", "n_test", "coverage")
    row = {key: value for key, value in result.row.items() if not key.startswith(scores)}
    result.folder.write_bytes(
        encode_rows("results", result.piece, [row]), "results", result.piece.file_name
    )
    result.folder.write_bytes(
        encode_rows("predictions", result.piece, []), "predictions", result.piece.file_name
    )
    script = (
        "import sys; from distbli.cli.main import main; from distbli.report import build;"
        "build._MOST_WORDS = 700; assert main(sys.argv[1:]) == 0; assert 'ray' not in sys.modules"
    )
    with result.folder.writing():
        done = subprocess.run([sys.executable, "-c", script, "report", out], capture_output=True)
    assert done.stdout.decode() == f"{out / 'report' / 'index.html'}\n", done.stderr
    assert "judged by the signal" in text_of(out / "report" / "index.html")
    page = text_of(out / "report" / result.page)
    assert "the 700 most frequent of the dictionary's 4,000 source words" in page
    assert "Lines join words to their first translations" in page


def test_a_page_is_written_without_the_dictionary_and_the_vectors(one_result, command):
    out, result = one_result
    result.folder.write_bytes(
        encode_rows("dictionaries", result.piece, []), "dictionaries", result.piece.file_name
    )
    shutil.rmtree(out / "vectors")
    assert command("report", out)[0] == 0
    page = text_of(out / "report" / result.page)
    assert "stored no dictionary" in page
    assert "No picture" in page
    assert "Wrong at rank 1" in page


def test_failures_get_advice_and_pivots_their_route(one_result, command):
    out, result = one_result
    changes = {
        tgt: {"status": "unaligned", "signal": 1.05, "src": "zh"} for tgt in ("de", "it", "no")
    }
    for tgt, change in (changes | {"a/b c": {"via": ["sv", "da"]}}).items():
        row = result.row | change | {"tgt": tgt}
        piece = result.piece.of(row)
        result.folder.write_bytes(encode_rows("results", piece, [row]), "results", piece.file_name)
    assert command("report", out)[0] == 0
    page = text_of(out / "report" / "index.html")
    assert "look at their vectors first: zh (3 of 3)" in page
    assert re.search("unaligned 3 results: try method=supervised.* zh-de , zh-it , zh-no", page)
    assert re.search("Through sv → da: 1 result.* fr-a/b c", page)
    assert "Do not use this dictionary" in text_of(
        out / "report" / result_of(out, pair="zh-de").page
    )
    assert (out / "report" / result_of(out, pair="fr-a/b c").page).is_file()


def test_vectors_are_not_blamed_for_a_hopeless_partner(one_result, command):
    out, result = one_result
    for src in ("zh", "ja", "ko"):
        row = result.row | {"status": "unaligned", "signal": 1.05, "src": src}
        piece = result.piece.of(row)
        result.folder.write_bytes(encode_rows("results", piece, [row]), "results", piece.file_name)
    assert command("report", out)[0] == 0
    page = text_of(out / "report" / "index.html")
    assert "unaligned 3 results" in page
    assert "look at their vectors" not in page


def test_a_folder_that_is_no_run_is_left_alone(command, tmp_path):
    for out in (tmp_path, tmp_path / "missing"):
        status, _, error = command("report", out)
        assert (status, error.count("\n")) == (2, 1)
        assert "is not a run" in error
    assert not list(tmp_path.iterdir())


def test_an_empty_run_says_so(made_up, command):
    out = made_up([])
    assert command("report", out)[0] == 0
    assert "no results yet" in text_of(out / "report" / "index.html")
    assert "no results yet" in command("report", out, "--diagnose", "fr-en")[2]


def test_a_run_of_errors_shows_their_cause(made_up, command):
    out = made_up([("a", 0, pair, "error") for pair in ("fr-en", "en-fr")])
    assert command("report", out)[0] == 0
    page = text_of(out / "report" / "index.html")
    assert "Every result ended in an error" in page
    assert "2 results: &lt;i&gt;fr.vec: line 3 is short" in page
    assert "line 3 is short" in text_of(out / "report" / result_of(out, "a").page)
    assert "ended in an error" in command("report", out, "--diagnose", "fr-en")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--words", "eau"], "go with --diagnose"),
        (["--diagnose", "fr-zh"], "but for en-fr, es-fr, fr-en, fr-es"),
        (["--diagnose", "fr-en"], "choose one of: --config"),
        (["--diagnose", "fr-en", "--config", "auto", "--words", "eau=zzz"], "vocabulary of en"),
    ],
)
def test_bad_diagnoses_get_one_line(report, command, arguments, message):
    status, _, error = command("report", report.parent, *arguments)
    assert (status, error.count("\n")) == (2, 1)
    assert message in error


def test_the_diagnostics_find_real_translations_alike(report):
    page = text_of(next(report.glob("diagnosis*")))
    translated, random = re.search(r"correlates at (\S+) with .*? at (\S+) with", page).groups()
    assert float(translated) > 0.2 + abs(float(random))
    assert "eau fr water en" in page
