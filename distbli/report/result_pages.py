"""The pages of each result: what they link, and how they are shared out among processes."""

from collections.abc import Iterator
from dataclasses import dataclass

import psutil
from threadpoolctl import threadpool_limits

from distbli.evaluation.aggregates import grouped
from distbli.execution.limits import allowed_cores, memory_limit
from distbli.report.diagnosis import diagnosis_page
from distbli.report.pages import REPORT, Link
from distbli.report.pair_page import write_pair
from distbli.report.run_results import Result
from distbli.report.stored_map import KEPT_LANGUAGES
from distbli.report.term_page import has_terms, write_terms
from distbli.store.folder import RunFolder
from distbli.store.schemas import LINKS, TEXTS, Piece

# The pages share a budget of dictionary entries, about 70 MB.
_ALL_WORDS, _FEWEST_WORDS, _MOST_WORDS = 1_000_000, 500, 50_000
_WORDS_PER_TERM, _MOST_TERMS = 20, 300  # a term has sentences beside it
_RELATIVES = 30
# Work, counted in pages of a pair.
_TERMS_WORK, _BATCH_WORK, _WORTH_A_PROCESS = 30, 12, 60
_PROCESS_BYTES, _BYTES_PER_STORED_BYTE = 600_000_000, 10


@dataclass(frozen=True)
class ResultPages:
    """All that the pages of one result need to know of the others."""

    result: Result
    words: int  # of its dictionary, that the page lists
    reverse: str | None  # this and the next are the names of pages
    diagnosis: str | None
    relatives: list[Result]
    is_only_one: bool  # of its direction

    @property
    def work(self) -> int:
        """About how long they take, where the page of a pair takes 1."""
        return 1 + (_TERMS_WORK if has_terms(self.result) else 0)

    def write(self) -> list[Link]:
        """Write the pair's page and that of its terms. Returns the links for the overview."""
        result, pair, links = self.result, self.result.piece.pair, []
        which = f", {result.config}, seed {result.piece.seed}"
        if self.diagnosis:
            links.append((f"Diagnostics of {pair}{which}", self.diagnosis))
        if terms := write_terms(result, most=min(self.words // _WORDS_PER_TERM, _MOST_TERMS)):
            links.append((f"Terms of {pair}{'' if self.is_only_one else which}", terms))
        write_pair(
            result,
            dictionary_words=self.words,
            reverse=self.reverse,
            relatives=self.relatives,
            terms_page=terms,
            diagnosis=self.diagnosis,
        )
        return links


def plan_pages(folder: RunFolder, results: list[Result]) -> list[ResultPages]:
    """The pages of these results, in the order of their directions."""
    written = folder.file_stamps(REPORT)
    words = min(max(_ALL_WORDS // max(len(results), 1), _FEWEST_WORDS), _MOST_WORDS)
    by_direction = grouped(results, lambda result: result.direction)
    pages = {result.piece: result.page for result in results}
    planned = []
    for result in sorted(results, key=lambda result: result.direction):
        piece, diagnosis = result.piece, diagnosis_page(result)
        same_direction = by_direction[result.direction]
        planned.append(
            ResultPages(
                result,
                words,
                reverse=pages.get(piece._replace(src=piece.tgt, tgt=piece.src)),
                diagnosis=diagnosis if diagnosis in written else None,
                relatives=_relatives(result, same_direction),
                is_only_one=len(same_direction) == 1,
            )
        )
    return planned


def _relatives(result: Result, same_direction: list[Result]) -> list[Result]:
    """Its other seeds, and the other configs with its seed."""
    relatives = [
        other
        for other in same_direction
        if other is not result
        and (other.config == result.config or other.piece.seed == result.piece.seed)
    ]
    return sorted(relatives, key=lambda other: -(other.row["p_at_1"] or 0))[:_RELATIVES]


def in_batches(planned: list[ResultPages]) -> Iterator[list[ResultPages]]:
    """Equal shares of the work. They take a few targets at a time, whose vectors stay at hand."""
    targets = sorted({pages.result.piece.tgt for pages in planned})
    turn = {tgt: at // (KEPT_LANGUAGES * 3 // 4) for at, tgt in enumerate(targets)}
    batch: list[ResultPages] = []
    for pages in sorted(planned, key=lambda pages: turn[pages.result.piece.tgt]):
        batch.append(pages)
        if sum(pages.work for pages in batch) >= _BATCH_WORK:
            yield batch
            batch = []
    if batch:
        yield batch


def write_batch(batch: list[ResultPages]) -> dict[Piece, list[Link]]:
    """Write these pages, and return each result's links for the overview."""
    with threadpool_limits(1):  # BLAS rounds by its number of threads
        return {pages.result.piece: pages.write() for pages in batch}


def processes_for(folder: RunFolder, planned: list[ResultPages]) -> int:
    """How many processes the cores and the memory allow, and the work is worth."""
    worth = sum(pages.work for pages in planned) // _WORTH_A_PROCESS
    # A language's vectors are read whole, and a page of terms indexes two texts and their links.
    text_bytes = 2 * _largest_file(folder, TEXTS) + _largest_file(folder, LINKS)
    need = _PROCESS_BYTES + 2 * _largest_file(folder, "vectors")
    need += _BYTES_PER_STORED_BYTE * text_bytes
    free = psutil.virtual_memory().available
    return max(min(allowed_cores(), worth, min(free, memory_limit() or free) // need), 1)


def _largest_file(folder: RunFolder, name: str) -> int:
    return max((file.size or 0 for file in folder.entries(name).values()), default=0)
