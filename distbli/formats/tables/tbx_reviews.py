"""A TBX termbase as what people decided: its preferred and deprecated terms, and their notes."""

from collections.abc import Collection, Iterator
from functools import lru_cache

from distbli.core.errors import InputError
from distbli.core.review import APPROVED, REJECTED, Entry
from distbli.formats import limits, locations
from distbli.formats.languages import places_of
from distbli.formats.locations import Location
from distbli.formats.tables import termbases
from distbli.formats.tables.tbx_entries import TbxEntry, TbxTerm, read_entries

_TAG_LISTS_KEPT = 4096

Terms = dict[str, list[TbxTerm]]  # by the run's language


def terms_by_language(
    loc: Location, languages: Collection[str]
) -> Iterator[tuple[TbxEntry, Terms]]:
    """Each entry that has one of the `languages`, with its terms in those, preferred ones first.

    The termbase's source language comes first. A term without a status is given one: approved, as
    every row of a glossary without statuses is, but a draft where distbli suggested it.
    """
    name, is_export = locations.public(loc), termbases.is_ours(loc)

    @lru_cache(_TAG_LISTS_KEPT)
    def places(tags: tuple[str, ...]) -> dict[str, list[int]]:
        found = {language: places_of(language, tags, languages, name) for language in languages}
        return dict(sorted((item for item in found.items() if item[1]), key=lambda item: item[1]))

    has_terms = False
    for entry in read_entries(loc):
        if entry.number > limits.MAX_HELD_ROWS:
            raise InputError(f"{name}: more entries than the limit of {limits.MAX_HELD_ROWS:,}")
        terms = []
        for place, term in enumerate(entry.terms):
            unstated = "" if is_export and place > 0 else APPROVED
            terms.append(term._replace(status=unstated) if term.status is None else term)
        terms.sort(key=lambda term: (term.tag != entry.source, not term.is_preferred))
        if found := places(tuple(term.tag for term in terms)):
            has_terms = True
            yield entry, {language: [terms[at] for at in found[language]] for language in found}
    if not has_terms:
        raise InputError(f"{name}: has no terms in {' or '.join(sorted(languages))}")


def read_reviews(loc: Location, languages: Collection[str]) -> list[Entry]:
    """What each entry of a termbase decides among the `languages`."""
    name, reviews = locations.public(loc), []
    for entry, terms in terms_by_language(loc, languages):
        approved, rejected = _with_status(terms, APPROVED), _with_status(terms, REJECTED)
        if not approved:
            continue
        language = next(iter(approved))
        term, *synonyms = approved.pop(language)
        comments = {
            owner: list(dict.fromkeys(note for found in terms[owner] for note in found.notes))
            for owner in terms
        }
        comments[language][:0] = entry.notes
        reviews.append(
            Entry(
                name,
                f"entry {entry.number}",
                language,
                term,
                approved=approved,
                rejected=rejected,
                comments={owner: notes for owner, notes in comments.items() if notes},
                synonyms=synonyms,
            )
        )
    return reviews


def _with_status(terms: Terms, status: str) -> dict[str, list[str]]:
    texts = {
        language: list(dict.fromkeys(term.text for term in found if term.status == status))
        for language, found in terms.items()
    }
    return {language: found for language, found in texts.items() if found}
