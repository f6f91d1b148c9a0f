"""The whole report of a run: OUT/report/index.html and the pages that it links."""

from collections.abc import Callable, Sequence
from contextlib import closing
from copy import copy
from functools import partial

from distbli.core.errors import ConfigError
from distbli.execution.cores import on_processes
from distbli.execution.pool import detached
from distbli.report.diagnosis import Diagnosis
from distbli.report.document_page import write_pages
from distbli.report.overview import overview_sections, write_overview
from distbli.report.pages import OVERVIEW, REPORT, Link, write_assets
from distbli.report.result_pages import in_batches, plan_pages, processes_for, write_batch
from distbli.report.run_results import Runs
from distbli.report.wording import named
from distbli.store.folder import RunFolder
from distbli.store.results import select_point
from distbli.store.schemas import Piece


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


def write_report(folder: RunFolder, progress: Callable[[int, int], object] | None = None) -> str:
    """Write every page for the results that `folder` holds now; return the overview's location.

    `progress` is told how many results have their pages, and of how many.
    """
    runs = Runs([folder])
    write_assets(folder)
    more_pages = write_pages(folder)
    # Of copies, as the overview's thread adds to its results while these are pickled.
    planned = plan_pages(folder, list(map(copy, runs.results)))
    sections = detached(partial(overview_sections, folder, runs))  # while others write the pages
    links: dict[Piece, list[Link]] = {}
    processes = processes_for(folder, planned)
    with closing(on_processes(write_batch, in_batches(planned), processes)) as batches:
        for written in batches:
            links |= written
            if progress:
                progress(len(links), len(planned))
    more_pages += [link for pages in planned for link in links[pages.result.piece]]
    write_overview(folder, sections.result(), more_pages)  # last, so that no link leads nowhere
    return folder.shown(REPORT, OVERVIEW)
