"""The whole report of a run: OUT/report/index.html and the pages that it links."""

from collections.abc import Callable, Iterable, Sequence

from distbli.core.errors import ConfigError
from distbli.evaluation.aggregates import grouped
from distbli.report.diagnosis import Diagnosis, diagnosis_page
from distbli.report.document_page import write_pages
from distbli.report.excerpts import FrequentWords
from distbli.report.overview import write_overview
from distbli.report.pages import OVERVIEW, REPORT, write_assets
from distbli.report.pair_page import write_pair
from distbli.report.run_results import Result, Runs
from distbli.store.folder import RunFolder
from distbli.store.results import select_point

# The pages share a budget of dictionary entries, about 70 MB.
_ALL_WORDS, _FEWEST_WORDS, _MOST_WORDS = 1_000_000, 500, 50_000
_RELATIVES = 30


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
        more = " and more" if len(pairs) > 12 else ""
        raise ConfigError(
            f"the run has no result for {pair}, but for {', '.join(pairs[:12])}{more}"
        )
    [row] = select_point([result.row for result in own], config, seed)
    name = Diagnosis(next(result for result in own if result.row is row)).write(words)
    return folder.shown(REPORT, name)


def write_report(
    folder: RunFolder, track: Callable[[list[Result]], Iterable[Result]] = iter
) -> str:
    """Write every page for the results that `folder` holds now; return the overview's location."""
    runs = Runs([folder])
    write_assets(folder)
    written, frequent = set(folder.file_stamps(REPORT)), FrequentWords(folder)
    diagnosed = {one.piece: one for one in runs.results if diagnosis_page(one) in written}
    words = min(max(_ALL_WORDS // max(len(runs.results), 1), _FEWEST_WORDS), _MOST_WORDS)
    by_direction = grouped(runs.results, lambda one: one.direction)
    pages = {one.piece: one.page for one in runs.results}
    for result in track([one for own in by_direction.values() for one in own]):
        piece, relatives = result.piece, by_direction[result.direction]
        write_pair(
            result,
            frequent,
            words,
            reverse=pages.get(piece._replace(src=piece.tgt, tgt=piece.src)),
            relatives=_nearby(result, relatives),
            diagnosis=diagnosis_page(result) if piece in diagnosed else None,
        )
    more = write_pages(folder) + [
        (f"Diagnostics of {piece.pair}, {one.config}, seed {piece.seed}", diagnosis_page(one))
        for piece, one in diagnosed.items()
    ]
    write_overview(folder, runs, more)  # last, so that it never links a missing page
    return folder.shown(REPORT, OVERVIEW)


def _nearby(result: Result, same_direction: list[Result]) -> list[Result]:
    """Its other seeds, and the other configs with its seed."""
    piece = result.piece
    near = [
        one
        for one in same_direction
        if (one.piece.config_id == piece.config_id) != (one.piece.seed == piece.seed)
    ]
    return sorted(near, key=lambda one: -(one.row["p_at_1"] or 0))[:_RELATIVES]
