"""The whole report of a run: OUT/report/index.html and the pages that it links."""

from collections.abc import Callable, Iterable, Sequence

from distbli.core.errors import ConfigError
from distbli.evaluation.aggregates import grouped
from distbli.report.diagnosis import Diagnosis, diagnosis_page
from distbli.report.document_page import write_pages
from distbli.report.overview import write_overview
from distbli.report.pages import OVERVIEW, REPORT, write_assets
from distbli.report.pair_page import write_pair
from distbli.report.run_results import Result, Runs
from distbli.report.term_page import write_terms
from distbli.report.wording import named
from distbli.store.folder import RunFolder
from distbli.store.results import select_point

# The pages share a budget of dictionary entries, about 70 MB.
_ALL_WORDS, _FEWEST_WORDS, _MOST_WORDS = 1_000_000, 500, 50_000
_WORDS_PER_TERM, _MOST_TERMS = 20, 300  # a term has sentences beside it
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
    of_pair = [result for result in results if result.piece.pair == pair]
    if results and not of_pair:
        known = named(sorted(result.piece.pair for result in results))
        raise ConfigError(f"the run has no result for {pair}, but for {known}")
    [row] = select_point([result.row for result in of_pair], config, seed)
    name = Diagnosis(next(result for result in of_pair if result.row is row)).write(words)
    return folder.shown(REPORT, name)


def write_report(
    folder: RunFolder, track: Callable[[list[Result]], Iterable[Result]] = iter
) -> str:
    """Write every page for the results that `folder` holds now; return the overview's location."""
    runs = Runs([folder])
    write_assets(folder)
    written = set(folder.file_stamps(REPORT))
    words = min(max(_ALL_WORDS // max(len(runs.results), 1), _FEWEST_WORDS), _MOST_WORDS)
    by_direction = grouped(runs.results, lambda result: result.direction)
    pages = {result.piece: result.page for result in runs.results}
    more_pages = write_pages(folder)
    for result in track(sorted(runs.results, key=lambda result: result.direction)):
        piece, diagnosis = result.piece, diagnosis_page(result)
        same_direction = by_direction[result.direction]
        if is_diagnosed := diagnosis in written:
            title = f"Diagnostics of {piece.pair}, {result.config}, seed {piece.seed}"
            more_pages.append((title, diagnosis))
        if terms := write_terms(result, most=min(words // _WORDS_PER_TERM, _MOST_TERMS)):
            which = f", {result.config}, seed {piece.seed}" if len(same_direction) > 1 else ""
            more_pages.append((f"Terms of {piece.pair}{which}", terms))
        write_pair(
            result,
            dictionary_words=words,
            reverse=pages.get(piece._replace(src=piece.tgt, tgt=piece.src)),
            relatives=_relatives(result, same_direction),
            terms_page=terms,
            diagnosis=diagnosis if is_diagnosed else None,
        )
    write_overview(folder, runs, more_pages)  # last, so that it never links a missing page
    return folder.shown(REPORT, OVERVIEW)


def _relatives(result: Result, same_direction: list[Result]) -> list[Result]:
    """Its other seeds, and the other configs with its seed."""
    relatives = [
        other
        for other in same_direction
        if other is not result
        and (other.config == result.config or other.piece.seed == result.piece.seed)
    ]
    return sorted(relatives, key=lambda other: -(other.row["p_at_1"] or 0))[:_RELATIVES]
