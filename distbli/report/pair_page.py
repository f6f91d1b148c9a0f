"""The page of one result."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.align.settings import ALIGNED_SIGNAL
from distbli.core.errors import DistbliError
from distbli.core.language import Language
from distbli.evaluation.measures import CUTOFFS
from distbli.evaluation.word_precision import precision_bands
from distbli.report import plots
from distbli.report.advice import advice
from distbli.report.correspondence import shared_plane
from distbli.report.excerpts import Excerpt, read_excerpt
from distbli.report.pages import count, percent, write_page
from distbli.report.run_results import Result
from distbli.store.results import Row, provenance_of, read_map

_EXAMPLES = 10
_BAND_WORDS = 40  # at least, or a band's precision is noise
_PICTURED_PAIRS = 100
_FEW_PAIRS = 20
_DOTTED = {"color": plots.GREY, "dash": "dot", "width": 1}

FrequentWords = Callable[[str], Language]  # of a stored language, by its key


def write_pair(
    result: Result, frequent: FrequentWords, dictionary_words: int, **links: Any
) -> None:
    """Write one result's page, with the first `dictionary_words` of its dictionary and `links`."""
    values = {"title": result.piece.pair, "result": result, "row": result.row} | links
    if result.status != "error":
        folder, piece = result.folder, result.piece
        tested = folder.read_piece("predictions", piece).filter(pc.field("tested"))
        tested = tested.sort_by("frequency_rank")
        restarts = folder.read_piece("restarts", piece).to_pylist()
        excerpt = read_excerpt(folder, piece, dictionary_words)
        values |= {
            "advice": advice(result.row) if result.status == "unaligned" else None,
            "precision": _precision(result.row, tested),
            "restarts": restarts,
            "restart_figures": _restart_figures(restarts),
            "excerpt": excerpt,
            "confidences": excerpt and _confidences(excerpt),
        }
        try:
            values["space"] = _space(result, frequent, tested, excerpt)
        except DistbliError as error:  # as when the bulky vectors/ were left behind
            values["space"] = {"figure": None, "caption": f"No picture: {error}."}
    write_page(result.folder, result.page, "pair.html", **values)


def evenly(size: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced positions in a sequence of length `size`."""
    return np.linspace(0, size - 1, min(size, most)).astype(np.int64)


def _precision(row: Row, tested: pa.Table) -> dict[str, Any] | None:
    if row["p_at_1"] is None or not len(tested):
        return None
    right = tested["rank"].fill_null(0).to_numpy() == 1
    by_frequency = _band_trace(tested["frequency_rank"], right, "ranks", ",.0f")
    by_confidence = _band_trace(tested["confidence"], right, "confidence", ".2f")
    diagonal = {"x": [0, 1], "y": [0, 1], "mode": "lines", "hoverinfo": "skip", "line": _DOTTED}

    def plot(*traces: dict[str, Any], **x: Any) -> plots.Figure:
        return plots.figure(traces, x=x, y=plots.percent_axis("P@1"), height=280, showlegend=False)

    def examples(chosen: np.ndarray) -> list[Row]:
        rows = np.flatnonzero(chosen)
        return tested.take(rows[evenly(len(rows), _EXAMPLES)]).to_pylist()

    return {
        "at_k": plots.precision_curves({"": [row[f"p_at_{k}"] for k in CUTOFFS]}),
        "by_frequency": plot(by_frequency, title="frequency rank", rangemode="tozero"),
        "by_confidence": plot(diagonal, by_confidence, title="confidence", range=[-0.03, 1.03]),
        "examples": {"Right": examples(right), "Wrong": examples(~right)},
    }


def _band_trace(by: pa.ChunkedArray, right: np.ndarray, name: str, digits: str) -> dict[str, Any]:
    bands = precision_bands(by.to_numpy(), right, min(max(len(by) // _BAND_WORDS, 1), 10))
    whiskers = {
        "array": [band.high - band.precision for band in bands],
        "arrayminus": [band.precision - band.low for band in bands],
        "thickness": 1,
        "width": 0,
        "color": plots.BLUE,
    }
    texts = [
        f"{name} {band.first:{digits}} to {band.last:{digits}}\n"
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
            traces.append(ends | {"mode": "lines", "name": "aligned", "line": _DOTTED})
        x = {"title": "restart", "dtick": 1 if len(restarts) < 12 else None}
        figures[name] = plots.figure(traces, x=x, y=name, height=260)
    return figures


def _confidences(excerpt: Excerpt) -> plots.Figure:
    counts, edges = np.histogram(excerpt.confidence, 20, (0, 1))
    trace = {"type": "bar", "x": edges[:-1] + 0.025, "y": counts, "hoverinfo": "y"}
    x = {"title": "confidence of the first translation", "range": [0, 1]}
    return plots.figure([trace], x=x, y="words", height=200, bargap=0.05)


def _space(
    result: Result, frequent: FrequentWords, tested: pa.Table, excerpt: Excerpt | None
) -> dict[str, Any]:
    made = provenance_of(result.row)
    languages = source, target = [frequent(key) for key in made.vectors]

    def known(words: list[str], translations: list[list[str]]) -> list[tuple[str, str]]:
        """Each word with the most frequent of its translations."""
        rows = target.rows
        found = (rows.keys() & own for own in translations)
        firsts = (min(own, key=rows.__getitem__, default=None) for own in found)
        return [(a, b) for a, b in zip(words, firsts, strict=True) if b and a in source.rows]

    common = tested.filter(pc.field("frequency_rank") <= len(source.words))
    pairs = known(common["source"].to_pylist(), common["gold"].to_pylist())
    caption = "Lines join gold translations: the shorter they are, the better the alignment."
    if len(pairs) < _FEW_PAIRS and excerpt:
        top = slice(len(source.words))
        pairs = known(excerpt.sources[top], [own[:1] for own in excerpt.targets[top]])
        caption = (
            "Lines join words to their first translations. These are near by construction, so "
            "judge the words and the signal, not the lines."
        )
    if linked := len(pairs) >= _FEW_PAIRS:
        words = [[pairs[at][side] for at in evenly(len(pairs), _PICTURED_PAIRS)] for side in (0, 1)]
    else:
        words = [side.words[:_PICTURED_PAIRS] for side in languages]
        caption = "These are the most frequent words of each language."
    *points, share = shared_plane(read_map(result.folder, made), languages, words)
    return {
        "figure": plots.linked_words(result.direction, words, points, linked),
        "caption": f"{caption} The two principal components hold {share:.0%} of the variance.",
    }
