"""The page of a text's terms, each with its translations, their counts and examples."""

from typing import TYPE_CHECKING, NamedTuple

from distbli.core.errors import DistbliError
from distbli.pipeline.stored import read_bitext
from distbli.report.pages import write_page
from distbli.report.run_results import Result

if TYPE_CHECKING:
    from distbli.terminology.examples import Example


class _Translation(NamedTuple):
    text: str
    occurrences: int
    example: "Example | None"


class _Term(NamedTuple):
    text: str
    occurrences: int
    translations: list[_Translation]  # the commonest first


def has_terms(result: Result) -> bool:
    """Whether a result gets a page of terms, for which its word links must be trusted."""
    return result.is_trusted("text")


def write_terms(result: Result, most: int) -> str | None:
    """Write the page of a result's `most` telling terms, if it has one, and return its name."""
    if not has_terms(result):
        return None
    name, terms, failure = result.page.removesuffix(".html") + "-terms.html", [], None
    try:
        terms = _terms(result, most)
    except DistbliError as error:  # as when the bulky texts/ were left behind
        failure = str(error)
    values = {"title": f"Terms of {result.piece.pair}", "result": result, "row": result.row}
    values |= {"terms": terms, "failure": failure, "topics": ["terms"]}
    write_page(result.folder, name, "terms.html", **values)
    return name


def _terms(result: Result, most: int) -> list[_Term]:
    from distbli.terminology.concordance import Concordance  # which loads numba
    from distbli.terminology.finding import find_terms
    from distbli.terminology.usage import usages

    concordance = Concordance(read_bitext(result.folder, result.row))
    found, terms = find_terms([concordance], most), []
    for term, usage in zip(found, usages(concordance, found), strict=True):
        translations = [
            _Translation(text, occurrences, next(usage.examples(text), None))
            for text, occurrences in usage.variants
        ]
        terms.append(_Term(term, len(usage.occurrences), translations))
    return terms
