"""The parallel texts of a run's directions, and the terms that are found in them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from distbli.core.errors import ConfigError, InputError
from distbli.core.messages import LOG, listed
from distbli.lookup.results import StoredResult
from distbli.pipeline.stored import read_bitext
from distbli.store.results import provenance_of

if TYPE_CHECKING:
    from distbli.terminology.concordance import Concordance

NEEDS_TEXT = "a run with data.text and method=parallel or mixed has them"


def concordances(results: Sequence[StoredResult]) -> Iterator[tuple[StoredResult, "Concordance"]]:
    """Each of these results that has a text, with that text. One is loaded at a time."""
    return ((result, _concordance(result)) for result in _with_text(results))


def terms_of_texts(results: Sequence[StoredResult], most: int) -> list[str]:
    """The `most` telling terms in the texts of these directions, which have one source language."""
    from distbli.terminology.finding import find_terms

    if most < 1:
        raise ConfigError(f"max_terms must be at least 1, not {most}")
    # Pairs may share their source text, or each have the part that was translated for it.
    distinct = {_source_text(result): result for result in _with_text(results)}
    if not (terms := find_terms(map(_concordance, distinct.values()), most)):
        raise InputError(f"the text of {results[0].facts.src} has no term that occurs twice")
    return terms


def _concordance(result: StoredResult) -> "Concordance":
    from distbli.terminology.concordance import Concordance  # which loads numba

    bitext = read_bitext(result.folder, result.row)
    return Concordance(bitext.reversed() if result.turned else bitext)


def _source_text(result: StoredResult) -> str:
    return provenance_of(result.row).texts[1 if result.turned else 0]


def _with_text(results: Sequence[StoredResult]) -> list[StoredResult]:
    lacking = listed(result.facts.name for result in results if not result.has_text)
    if not (kept := [result for result in results if result.has_text]):
        raise ConfigError(f"there are no word links of a text for {lacking}: {NEEDS_TEXT}")
    if lacking:
        LOG.warning(f"there is no text to search for {lacking}")
    return kept
