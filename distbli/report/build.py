"""The whole report of a run: OUT/report/index.html and the pages that it links."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

from distbli.core.errors import ConfigError
from distbli.evaluation.aggregates import grouped
from distbli.report.diagnosis import Diagnosis, diagnosis_page
from distbli.report.document_page import write_pages
from distbli.report.excerpts import read_frequent
from distbli.report.overview import write_overview
from distbli.report.pages import OVERVIEW, REPORT, write_assets
from distbli.report.pair_page import write_pair
from distbli.report.run_results import Result, Runs
from distbli.store.folder import RunFolder
from distbli.store.results import select_point

# The pages share a budget of dictionary entries, about 70 MB.
_ALL_WORDS, _FEWEST_WORDS, _MOST_WORDS = 1_000_000, 500, 50_000
_RELATIVES, _KEPT_LANGUAGES = 30, 64


def write_diagnosis(
    folder: RunFolder,
    pair: str,
    words: Sequence[str] = (),
    config: str | None = None,
    seed: int | None = None,
) -> str:
    """Write the page of one direction's diagnostics, and return its location.

    `write_report` links the page, and writes the style and scripts that it needs.
    """
    results = Runs([folder]).results
    own = [result for result in results if result.piece.pair == pair]
    if results and not own:
        pairs = sorted({result.piece.pair for result in results})
        known = ", ".join(pairs[:12]) + " and more" * (len(pairs) > 12)
        raise ConfigError(f"the run has no result for {pair}, but for {known}")
    [row] = select_point([result.row for result in own], config, seed)
    name = Diagnosis(next(result for result in own if result.row is row)).write(words)
    return folder.shown(REPORT, name)


def write_report(
    folder: RunFolder, track: Callable[[list[Result]], Iterable[Result]] = iter
) -> str:
    """Write every page for the results that `folder` holds now; return the overview's location."""
    runs = Runs([folder])
    write_assets(folder)
    written = set(folder.file_stamps(REPORT))
    frequent = lru_cache(_KEPT_LANGUAGES)(partial(read_frequent, folder))  # for all its pairs
    diagnosed = {one.piece: one for one in runs.results if diagnosis_page(one) in written}
    words = min(max(_ALL_WORDS // max(len(runs.results), 1), _FEWEST_WORDS), _MOST_WORDS)
    by_direction = grouped(runs.results, lambda one: one.direction)
    pages = {one.piece: one.page for one in runs.results}
    for result in track([one for own in by_direction.values() for one in own]):
        piece, near = result.piece, _nearby(result, by_direction[result.direction])
        reverse = pages.get(piece._replace(src=piece.tgt, tgt=piece.src))
        diagnosis = diagnosis_page(result) if piece in diagnosed else None
        write_pair(result, frequent, words, reverse=reverse, relatives=near, diagnosis=diagnosis)
    more = write_pages(folder) + [
        (f"Diagnostics of {piece.pair}, {one.config}, seed {piece.seed}", diagnosis_page(one))
        for piece, one in diagnosed.items()
    ]
    write_overview(folder, runs, more)  # last, so that it never links a missing page
    return folder.shown(REPORT, OVERVIEW)


def _nearby(result: Result, same_direction: list[Result]) -> list[Result]:
    """Its other seeds, and the other configs with its seed."""
    config_id, seed = result.piece.config_id, result.piece.seed
    near = [r for r in same_direction if (r.piece.config_id == config_id) != (r.piece.seed == seed)]
    return sorted(near, key=lambda one: -(one.row["p_at_1"] or 0))[:_RELATIVES]
