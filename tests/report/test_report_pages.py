"""What the pages say, read from their HTML."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from urllib.parse import unquote

import pandas as pd
import plotly.graph_objects as go
import pytest

from distbli.report import build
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


def test_processes_write_the_same_pages_and_meet_the_same_error(
    report, tmp_path, monkeypatch, command
):
    out = shutil.copytree(report.parent, tmp_path / report.parent.name)
    pairs = [page.name for page in report.glob("*~*.html") if "diagnos" not in page.name]
    for name in pairs:
        (out / "report" / name).unlink()
    monkeypatch.setattr(build, "processes_for", lambda *_: 2)
    assert command("report", out)[0] == 0
    assert len(pairs) == 8
    assert all((out / "report" / name).read_text() == (report / name).read_text() for name in pairs)

    next((out / "dictionaries").glob("*_fr~en.parquet")).write_bytes(b"no longer Parquet")
    status, _, error = command("report", out)
    monkeypatch.undo()
    assert status == 2 and "is damaged" in error and command("report", out)[2] == error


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
    by_cut_off, at_k, by_frequency = embedded(report / result.page)[:3]
    stored = [result.row[f"p_at_{k}"] for k in (1, 5, 10, 20, 50, 100)]
    assert at_k["data"][0]["y"] == pytest.approx(stored, abs=1e-5)
    bands = by_frequency["data"][0]["y"]
    assert sum(bands) / len(bands) == pytest.approx(stored[0], abs=0.002)
    assert by_cut_off["data"][2]["y"][0] == pytest.approx(stored[0], abs=1e-5)


@pytest.mark.parametrize("words", [1, 819, 820, 4000, 5000])
def test_an_excerpt_is_the_top_of_the_dictionary(sample_run, words):
    result = result_of(sample_run)
    whole = result.folder.read_piece("dictionaries", result.piece).to_pandas()
    expected = whole.query("rank <= 5").groupby("source", sort=False)["target"].agg(list)
    excerpt = read_excerpt(result.folder, result.piece, words)
    assert len(excerpt.all_confidences) == len(expected)
    assert excerpt.sources == list(expected.index[:words])
    assert excerpt.targets == list(expected[:words])
    assert list(excerpt.all_confidences) == list(whole.query("rank == 1")["confidence"])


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
        "import sys; from distbli.cli.main import main; from distbli.report import result_pages;"
        "result_pages._MOST_WORDS = 700; assert main(sys.argv[1:]) == 0;"
        "assert 'ray' not in sys.modules"
    )
    with result.folder.writing():
        done = subprocess.run([sys.executable, "-c", script, "report", out], capture_output=True)
    assert done.stdout.decode() == f"{out / 'report' / 'index.html'}\n", done.stderr
    assert "judged by the signal" in text_of(out / "report" / "index.html")
    page = text_of(out / "report" / result.page)
    assert "the 700 most frequent of the dictionary's 4,000 source words" in page
    assert "Lines join words to their first translations" in page
    # From all 4,000 words, and not from those on the page.
    first = result.folder.read_piece("dictionaries", result.piece).to_pandas().query("rank == 1")
    cut, words = re.search(r"an expected 90% precision, cut at \D+(\S+)\. \D+(\S+)", page).groups()
    kept, more = (first.confidence[first.confidence >= float(cut) - by] for by in (0, 0.01))
    assert f"{len(kept):,}" == words
    assert more.mean() < 0.9 <= kept.mean()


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
    assert "Errors against gold" in page
    assert "test words, by gold" in page
    assert "There is no dictionary to name a cut-off for" in page
    assert "distbli export" not in page


def test_a_page_assumes_no_map_signal_or_equal_rows(one_result, command):
    """As a result from text through a third language is: phrases, some with one translation."""
    out, result = one_result
    shutil.rmtree(out / "vectors")
    shutil.rmtree(out / "maps")
    entries = {f"layer mask {at}": ["Ebenenmaske", "die Maske"][: 1 + at % 2] for at in range(30)}
    known = {"tested": True, "gold": ["Ebenenmaske"], "predicted": ["Ebenenmaske"], "rank": 1}
    tables = {
        "restarts": [],
        "dictionaries": [
            {"source": source, "target": target, "rank": rank, "confidence": 0.95 / rank}
            for source, targets in entries.items()
            for rank, target in enumerate(targets, 1)
        ],
        "predictions": [known | {"source": source, "confidence": 0.95} for source in entries]
        + [{"source": "alpha channel", "gold": ["Alphakanal"], "tested": True, "predicted": []}],
    }
    for table, rows in tables.items():
        stored = encode_rows(table, result.piece, rows)
        result.folder.write_bytes(stored, table, result.piece.file_name)
    absent = dict.fromkeys(("signal", "agreement", "start", "n_src_words", "n_tgt_words"))
    made = json.loads(result.row["provenance"]) | {"map": ""}
    name = rewrite(result, **absent, via=["de"], provenance=json.dumps(made))
    assert command("report", out)[0] == 0
    page = text_of(out / "report" / name).partition("Definitions")[2].partition("Definitions")[0]
    assert "Aligned through de" in page
    assert "all 30 source words, each with up to 2 translations" in page
    assert "1 of 31 test words gets" in page
    assert not re.search("picture|spaces|Restart|diagnostics|frequency|vocabular", page)
    *_, errors, dictionary = embedded(out / "report" / name)
    assert dict(zip(dictionary["sources"], dictionary["targets"], strict=True)) == entries
    assert (errors["sources"][-1], errors["confidence"][-1]) == ("alpha channel", 0)
    assert "has no vectors" in command("report", out, "--diagnose", "fr-en")[2]


def test_failures_get_advice_and_pivots_their_route(one_result, command):
    out, result = one_result
    changes = {
        tgt: {"status": "unaligned", "signal": 1.05, "src": "zh"} for tgt in ("de", "it", "no")
    }
    for tgt, change in (changes | {"a/b c": {"via": ["sv", "da"]}}).items():
        rewrite(result, **change, tgt=tgt)
    assert command("report", out)[0] == 0
    page = text_of(out / "report" / "index.html")
    assert "look at their files first: zh (3 of 3)" in page
    assert re.search("unaligned 3 results: try method=supervised.* zh-de , zh-it , zh-no", page)
    assert re.search("Through sv → da: 1 result.* fr-a/b c", page)
    assert "Do not use this dictionary" in text_of(
        out / "report" / result_of(out, pair="zh-de").page
    )
    assert (out / "report" / result_of(out, pair="fr-a/b c").page).is_file()


@pytest.mark.parametrize("gold", ["right", "as stored"])
def test_the_export_command_gives_the_precision_in_bold(one_result, command, gold, monkeypatch):
    out, result = one_result
    predictions = result.folder.read_piece("predictions", result.piece).to_pylist()
    if gold == "right":  # easy test words, which reach 90% without any cut-off
        predictions = [word | {"rank": 1} for word in predictions]
        stored = encode_rows("predictions", result.piece, predictions)
        result.folder.write_bytes(stored, "predictions", result.piece.file_name)
    assert command("report", out)[0] == 0
    page = text_of(out / "report" / result.page)
    cut_off = re.search(r"For an expected 90% precision, cut at a confidence of (\S+)\. ", page)[1]
    [arguments] = re.findall(r"distbli export OUT (.*? --to \S+)", page)
    assert f"--min-confidence {cut_off} " in arguments
    monkeypatch.chdir(out.parent)
    assert command("export", out, *arguments.split())[0] == 0
    written = pd.read_csv("fr-en.tsv", sep="\t", keep_default_na=False)
    assert written.confidence.mean() >= 0.9
    assert f"That keeps {len(written):,} words" in page

    first = result.folder.read_piece("dictionaries", result.piece).to_pandas().query("rank == 1")
    if gold == "right":
        assert first.confidence[first.confidence >= float(cut_off) - 0.01].mean() < 0.9
    kept = pd.DataFrame(predictions).query(f"tested and confidence >= {cut_off}")
    precision = (kept["rank"] == 1).mean()
    assert f"Of the {len(kept):,} test words that it keeps, {precision:.1%} are right" in page


def test_the_overview_gives_p_at_1_with_its_words_and_coverage(one_result, command):
    out, result = one_result
    rewrite(result, p_at_1=1.0, n_test=33, coverage=0.022)
    assert command("report", out)[0] == 0
    page = text_of(out / "report" / "index.html")
    assert "on 1 direction 100.0 auto measured on 33 test words 2.2% coverage" in page
    assert "fr-en has 100.0 on 33 test words, at 2.2% coverage" in page
    assert "few test words, or low coverage" in page  # the heat map's key
    assert "config P@1 coverage scored aligned errors auto 100.0 2.2 1/1" in page
    assert "fr-en aligned 100.0 2.2 33 " in page


@pytest.mark.parametrize(
    ("rights", "says"),
    [
        ({"a": [52], "b": [50], "c": [10]}, "mean P@1, on 1 direction 50.0 to 52.0 2 configs, no"),
        ({"a": [95, 45], "b": [50, 50]}, "mean P@1, on 1 direction 50.0 to 70.0 2 configs, no"),
        ({"a": [80], "b": [50], "c": [10]}, "best mean P@1, on 1 direction 80.0 a "),
    ],
)
def test_a_best_config_is_named_only_for_a_clear_lead(made_up, command, rights, says):
    out = made_up(
        (name, seed, "fr-en", right / 100, {f"w{at}": 1 if at < right else 2 for at in range(100)})
        for name, by_seed in rights.items()
        for seed, right in enumerate(by_seed)
    )
    assert command("report", out)[0] == 0
    page, is_clear = text_of(out / "report" / "index.html"), says.startswith("best")
    assert says in page
    assert ("best mean" in page) == is_clear
    for text in (page, command("compare", out)[1]):
        assert ("the lead may be noise: a; b." in text) != is_clear


def rewrite(result, **changes):
    """Store the result with these columns changed, and return its page's name."""
    if changes.get("status") == "unaligned":
        changes |= {"failed_check": "signal", "reason": "its signal is too low"}
    row = result.row | changes
    piece = result.piece.of(row)
    result.folder.write_bytes(encode_rows("results", piece, [row]), "results", piece.file_name)
    return replace(result, row=row).page


def test_the_overview_names_the_weakest_pair_by_each_measure(one_result, command):
    out, result = one_result
    rewrite(result, tgt="de", p_at_1=0.4, signal=3.0)
    weakest = rewrite(result, tgt="de", p_at_1=0.2, signal=3.0, seed=1)
    rewrite(result, tgt="it", p_at_1=0.35, signal=3.0)
    rewrite(result, tgt="ja", p_at_1=None, signal=1.4)
    rewrite(result, tgt="no", p_at_1=None, signal=None, status="error", error="no file")
    assert command("report", out)[0] == 0
    overview = out / "report" / "index.html"
    assert (
        "The weakest pair is fr-de by P@1 (30.0; known for 3 of 5 directions), and fr-ja by signal "
        "(1.40; known for 4 of 5 directions). That leaves aside the errors"
    ) in text_of(overview)
    assert re.search('class="weakest".*?href="(.*?)"', overview.read_text(), re.S)[1] == weakest
    rewrite(result, tgt="ko", p_at_1=None, signal=2.9, status="unaligned")
    assert command("report", out)[0] == 0
    assert "fr-ko by signal (2.90, unaligned" in text_of(overview)


@pytest.mark.parametrize("model", ["sentence-transformers/LaBSE", "own/model"])
def test_an_encoder_is_named_and_its_errors_are_listed(one_result, command, model):
    out, result = one_result
    config = json.loads(result.row["config"])
    config["method"]["encoder"] = model
    name = rewrite(result, config=json.dumps(config))
    rows = result.folder.read_piece("predictions", result.piece).to_pylist()
    unseen = {"tested": False, "predicted": ["ass", "donkey"], "confidence": 0.5}
    rows += [unseen | {"source": "âne", "gold": ["donkey"], "rank": 2}]
    rows += [unseen | {"source": "ânon", "gold": ["ass"], "rank": 1}]
    rows += [{"source": "eau", "gold": ["aqua"], "tested": False, "frequency_rank": 3}]
    result.folder.write_bytes(
        encode_rows("predictions", result.piece, rows), "predictions", result.piece.file_name
    )
    assert command("report", out)[0] == 0
    page = text_of(out / "report" / name)
    assert f"The encoder {model} helped to rank" in page
    assert ("may be too high or too low" in page) == (model == "own/model")
    assert "Not tested: 2 gold words that the run's vectors lack, and 1 whose translations" in page
    assert "1 got a right translation all the same, and 1 a wrong one" in page
    assert "not tested, and wrong (1)" in page
    [listed] = [one for one in embedded(out / "report" / name) if "gold" in one]
    assert listed["sources"][-1] == "âne"
    assert "Ranked with an encoder" in text_of(out / "report" / "index.html")


def test_a_ranking_plug_in_gets_a_caution_and_need_not_be_at_hand(one_result, command):
    out, result = one_result
    config = json.loads(result.row["config"])
    config["method"]["retrieve"] = "elsewhere:nearest"
    name = rewrite(result, config=json.dumps(config))
    assert command("report", out)[0] == 0
    assert "not calibrated for the order that comes from elsewhere" in text_of(
        out / "report" / name
    )


def test_only_an_older_rankers_confidences_get_a_warning(release_files, varied, page_of, command):
    assert command("report", release_files / "out")[0] == 0
    old = text_of(page_of(release_files / "out/report", "cc-dd", "pivot"))
    assert "Aligned through the pivot aa" in old
    assert "Another version of distbli gave these confidences" in old
    assert "Another version" not in text_of(page_of(varied, "aa-bb"))


def test_pages_explain_their_terms_and_link_no_missing_one(report, varied, page_of):
    for page in [*report.glob("*.html"), *varied.glob("*.html")]:
        ids = set(re.findall(r' id="(.*?)"', page.read_text()))
        assert set(re.findall(r'href="#(.*?)"', page.read_text())) <= ids

    def terms(page):
        return set(re.findall("<dt>(.*?)</dt>", page.read_text().partition('id="terms"')[2]))

    pair = terms(page_of(report, "fr-en"))
    assert {"signal", "agreement", "MRR", "P@1, P@k", "copying", "coverage", "gold"} <= pair
    assert {"cut-off", "confidence", "restart", "loss", "principal components", "seed"} <= pair
    assert not {"encoder", "LSA", "signal of word links", "out of date"} & pair
    assert "gold" in terms(page_of(varied, "aa-ee"))  # which only its definitions use
    assert {"config", "direction", "interval", "stage", "node"} <= terms(report / "index.html")
    assert {"signal", "signal of LSA", "signal of word links"} <= terms(varied / "index.html")


def test_vectors_are_not_blamed_for_a_hopeless_partner(one_result, command):
    out, result = one_result
    for src in ("zh", "ja", "ko"):
        rewrite(result, status="unaligned", signal=1.05, src=src)
    assert command("report", out)[0] == 0
    page = text_of(out / "report" / "index.html")
    assert "unaligned 3 results" in page
    assert "look at their files" not in page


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
        (["--diagnose", "fr-zh"], "but for en-fr; es-fr; fr-en; fr-es"),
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
