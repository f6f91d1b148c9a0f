"""The page of one result."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from distbli.align.verdict import ALIGNED_SIGNAL
from distbli.core.errors import DistbliError
from distbli.core.language import Language
from distbli.core.words import has_dotless_i
from distbli.evaluation.confidence_cuts import Trust
from distbli.evaluation.measures import CUTOFFS
from distbli.evaluation.word_precision import precision_bands
from distbli.report import plots
from distbli.report.advice import advice
from distbli.report.correspondence import shared_plane
from distbli.report.excerpts import (
    EXAMPLE_POOL,
    Excerpt,
    example_rows,
    lists_of,
    read_excerpt,
    strings_of,
)
from distbli.report.gold_words import KINDS, gold_words
from distbli.report.pages import count, percent, write_page
from distbli.report.reasons import verdict_sentence
from distbli.report.run_results import Result, settings_of
from distbli.report.trust import trust_section
from distbli.store.results import Row, provenance_of, read_map

_BAND_WORDS = 40  # at least, or a band's precision is noise
_PICTURED_PAIRS = 100
_FEW_PAIRS = 20
_PREDICTIONS = ["source", "frequency_rank", "gold", "tested", "predicted", "rank", "confidence"]

FrequentWords = Callable[[str], Language]  # of a stored language, by its key


def write_pair(
    result: Result, frequent: FrequentWords, dictionary_words: int, **links: Any
) -> None:
    """Write one result's page, with the first `dictionary_words` of its dictionary and `links`."""
    values = {"title": result.piece.pair, "result": result, "row": result.row} | links
    if result.status != "error":
        values |= _sections(result, frequent, dictionary_words)
    write_page(result.folder, result.page, "pair.html", topics=[result.topic], **values)


def _sections(result: Result, frequent: FrequentWords, dictionary_words: int) -> dict[str, Any]:
    folder, piece, row = result.folder, result.piece, result.row
    predictions = folder.read_piece("predictions", piece, _PREDICTIONS).sort_by("frequency_rank")
    tested = predictions.filter(predictions["tested"])
    right = tested["rank"].fill_null(0).to_numpy() == 1
    restarts = folder.read_piece("restarts", piece).to_pylist()
    excerpt = read_excerpt(folder, piece, dictionary_words)
    whole = excerpt.all_confidences if excerpt else np.empty(0)
    is_aligned, is_scored = result.status == "aligned", row["p_at_1"] is not None and len(tested)
    target_rows: dict[str, int] = {}
    try:
        languages = [frequent(key) for key in provenance_of(row).vectors]
        target_rows = languages[1].rows
        space = _space(result, languages, tested, excerpt)
    except DistbliError as error:  # as when the bulky vectors/ were left behind
        space = {"figure": None, "caption": f"No picture: {error}."}
    trust = None
    if is_aligned:
        trust = Trust.of(whole=whole, tested=tested["confidence"].to_numpy(), right=right)
    return {
        "verdict": verdict_sentence(result, restarts),
        "advice": None if is_aligned else advice(row),
        "encoder": settings_of(row)["method.encoder"],
        "trust": trust,
        **(trust_section(trust, row) if trust else {}),
        "precision": _precision(row, tested, right) if is_scored else None,
        "words": gold_words(predictions, dictionary_words, target_rows) if is_scored else None,
        "kinds": KINDS,
        "excerpt": excerpt,
        "dotless": list(map(has_dotless_i, result.direction)),
        "space": space,
        "restarts": restarts,
        "restart_figures": _restart_figures(restarts),
    }


def _precision(row: Row, tested: pa.Table, right: np.ndarray) -> dict[str, plots.Figure]:
    bands = _frequency_bands(tested["frequency_rank"].to_numpy(), right)
    x = {"title": "frequency rank", "rangemode": "tozero"}
    return {
        "at_k": plots.precision_curves({"": [row[f"p_at_{k}"] for k in CUTOFFS]}),
        "by_frequency": plots.figure([bands], x=x, y=plots.percent_axis("P@1"), height=280),
    }


def _frequency_bands(ranks: np.ndarray, right: np.ndarray) -> dict[str, Any]:
    bands = precision_bands(ranks, right, min(max(len(ranks) // _BAND_WORDS, 1), 10))
    whiskers = {
        "array": [band.high - band.precision for band in bands],
        "arrayminus": [band.precision - band.low for band in bands],
        "thickness": 1,
        "width": 0,
        "color": plots.BLUE,
    }
    texts = [
        f"ranks {band.first:,.0f} to {band.last:,.0f}\n"
        f"P@1 {percent(band.precision)} on {band.words:,} words"
        for band in bands
    ]
    points = {"x": [band.centre for band in bands], "y": [band.precision for band in bands]}
    line = {"mode": "lines+markers", "error_y": whiskers}
    return points | line | plots.style(0) | plots.hover(texts)


def _restart_figures(restarts: list[Row]) -> dict[str, plots.Figure]:
    """Only where there are several values to compare; the table has them all."""
    figures = {}
    for name in ("loss", "signal"):
        known = [row for row in restarts if row[name] is not None]
        if len(known) < 2:
            continue
        traces = []
        for at, (label, selected) in enumerate({"tried": False, "selected": True}.items()):
            own = [row for row in known if row["selected"] == selected]
            texts = [f"{row['start']}, k {count(row['k'])}\n{name} {row[name]:,.6g}" for row in own]
            points = {"x": [row["restart"] for row in own], "y": [row[name] for row in own]}
            marks = {"name": label, "mode": "markers"} | plots.style(at)
            traces.append(points | marks | plots.hover(texts))
        if name == "signal":
            ends = {"x": [-0.5, len(restarts) - 0.5], "y": [ALIGNED_SIGNAL] * 2}
            traces.append(ends | {"mode": "lines", "name": "threshold", "line": plots.DOTTED})
        x = {"title": "restart", "dtick": 1 if len(restarts) < 12 else None}
        figures[name] = plots.figure(traces, x=x, y=name, height=260)
    return figures


def _space(
    result: Result, languages: list[Language], tested: pa.Table, excerpt: Excerpt | None
) -> dict[str, Any]:
    source, target = languages

    def known(words: list[str], translations: Iterable[list[str]]) -> list[tuple[str, str]]:
        """The first words that can be drawn, each with the most frequent of its translations."""
        rows = target.rows
        firsts = (
            min(rows.keys() & own, key=rows.__getitem__, default=None) for own in translations
        )
        found = ((a, b) for a, b in zip(words, firsts, strict=True) if b and a in source.rows)
        return list(islice(found, EXAMPLE_POOL))

    common = tested.filter(tested["frequency_rank"].to_numpy() <= len(source.words))
    pairs = known(strings_of(common["source"]), lists_of(common["gold"]))
    caption = "Lines join frequent words to gold translations: the shorter, the better."
    if result.status != "aligned":
        caption = "Lines join frequent words to gold translations. In a good map they are short."
    # An unaligned pair's guesses are near each other too, and would look like a match.
    elif len(pairs) < _FEW_PAIRS and excerpt:
        pairs = known(excerpt.sources, (own[:1] for own in excerpt.targets))
        caption = (
            "Lines join words to their first translations. These are near by construction, so "
            "judge the words and the signal, not the lines."
        )
    if linked := len(pairs) >= _FEW_PAIRS:
        words = [
            [pairs[at][side] for at in example_rows(len(pairs), _PICTURED_PAIRS)] for side in (0, 1)
        ]
    else:
        words = [side.words[:_PICTURED_PAIRS] for side in languages]
        caption = "These are the most frequent words of each language."
    *points, share = shared_plane(read_map(result.folder, result.row), languages, words)
    return {
        "figure": plots.linked_words(result.direction, words, points, linked),
        "caption": f"{caption} The two principal components hold {share:.0%} of the variance.",
    }
