"""The page of one result. Each section appears only if the result has what it shows."""

from typing import Any

import numpy as np
import pyarrow as pa

from distbli.core.errors import DistbliError
from distbli.core.words import has_dotless_i
from distbli.evaluation.confidence_cuts import Trust
from distbli.evaluation.measures import CUTOFFS
from distbli.evaluation.word_precision import precision_bands
from distbli.report import plots
from distbli.report.advice import advice
from distbli.report.excerpts import lists_of, read_excerpt, strings_of
from distbli.report.gold_words import KINDS, gold_words
from distbli.report.pages import write_page
from distbli.report.reasons import verdict_sentence
from distbli.report.run_results import Result
from distbli.report.stored_map import MapPicture, has_map
from distbli.report.trust import trust_section
from distbli.report.wording import count, percent
from distbli.store.results import Row

_PREDICTIONS = ["source", "frequency_rank", "gold", "tested", "predicted", "rank", "confidence"]


def write_pair(result: Result, dictionary_words: int, **links: Any) -> None:
    """Write one result's page, with the first `dictionary_words` of its dictionary and `links`."""
    values = {"title": result.piece.pair, "result": result, "row": result.row} | links
    if result.status != "error":
        values |= _sections(result, dictionary_words)
    write_page(result.folder, result.page, "pair.html", topics=[result.topic], **values)


def _sections(result: Result, dictionary_words: int) -> dict[str, Any]:
    folder, piece, row = result.folder, result.piece, result.row
    predictions = folder.read_piece("predictions", piece, _PREDICTIONS).sort_by("frequency_rank")
    tested = predictions.filter(predictions["tested"])
    right = tested["rank"].fill_null(0).to_numpy() == 1
    confidence = tested["confidence"].fill_null(0).to_numpy()
    restarts = [] if result.topic in ("lsa", "links") else result.restarts()
    excerpt = read_excerpt(folder, piece, dictionary_words)
    sections: dict[str, Any] = dict.fromkeys(("advice", "trust", "precision", "space"))

    if result.status != "aligned":
        sections["advice"] = advice(row)
    elif trust := Trust.of(whole=excerpt.all_confidences, tested=confidence, right=right):
        sections |= trust_section(trust, result)

    picture = None
    try:
        picture = MapPicture(result) if has_map(result) else None
    except DistbliError as error:  # as when the bulky vectors/ were left behind
        sections["space"] = None, f"No picture: {error}."
    if picture:
        sections["space"] = picture.draw(
            gold=zip(strings_of(tested["source"]), lists_of(tested["gold"]), strict=True),
            dictionary=zip(excerpt.sources, excerpt.targets, strict=True),
        )

    if len(tested) and row["p_at_1"] is not None:
        target_rows = picture.target_rows if picture else {}
        sections["words"] = gold_words(predictions, dictionary_words, target_rows)
        sections["precision"] = plots.precision_curves({"": [row[f"p_at_{k}"] for k in CUTOFFS]})
        sections["by_frequency"] = _by_frequency(tested["frequency_rank"], right)
    return sections | {
        "verdict": verdict_sentence(result, restarts),
        "kinds": KINDS,
        "excerpt": excerpt,
        "dotless": list(map(has_dotless_i, result.direction)),
        "restarts": restarts,
        "restart_figures": [_restart_figure(restarts, name) for name in ("loss", "signal")],
    }


def _by_frequency(frequency_ranks: pa.ChunkedArray, right: np.ndarray) -> plots.Figure | None:
    """P@1 in bands of frequency. A phrase may have no frequency rank, and is left out."""
    has_rank = frequency_ranks.is_valid().to_numpy()
    if not (bands := precision_bands(frequency_ranks.drop_null().to_numpy(), right[has_rank])):
        return None
    whiskers = {
        "array": [band.interval[1] - band.precision for band in bands],
        "arrayminus": [band.precision - band.interval[0] for band in bands],
        "thickness": 1,
        "width": 0,
    }
    texts = [
        f"ranks {band.first:,.0f} to {band.last:,.0f}\n"
        f"P@1 {percent(band.precision)} on {band.words:,} words"
        for band in bands
    ]
    points = [(band.centre, band.precision) for band in bands]
    trace = plots.series(points, hover=texts, error_y=whiskers)
    x = {"title": "frequency rank", "rangemode": "tozero"}
    return plots.figure([trace], x=x, y=plots.percent_axis("P@1"), height=280)


def _restart_figure(restarts: list[Row], column: str) -> plots.Figure | None:
    """A plot of one column of `restarts/`, if it has several values to compare."""
    known = [row for row in restarts if row[column] is not None]
    if len(known) < 2:
        return None
    traces = []
    for style, (name, is_selected) in enumerate({"tried": False, "kept": True}.items()):
        rows = [row for row in known if row["selected"] == is_selected]
        texts = [f"{row['start']}, k {count(row['k'])}\n{row[column]:,.6g}" for row in rows]
        points = [(row["restart"], row[column]) for row in rows]
        traces.append(plots.series(points, style=style, name=name, mode="markers", hover=texts))
    x = {"title": "restart", "dtick": 1 if len(restarts) < 12 else None}
    return plots.figure(traces, x=x, y=column, height=260)
