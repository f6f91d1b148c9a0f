"""What a glossary's authors should hear of: rows that contradict each other, and unused ones."""

from collections.abc import Iterator, Sequence
from itertools import combinations, groupby

from distbli.core.directions import Direction
from distbli.core.messages import counted, listed
from distbli.core.review import Entry, term_key
from distbli.glossary.phrases import split_phrase
from distbli.glossary.rules import Decision, Glossary

_CONTRADICTIONS_NAMED = 20


def problems(
    glossary: Glossary, directions: Sequence[Direction], terms: Sequence[str] | None
) -> Iterator[str]:
    """Warnings about a glossary that serves these directions, and these `terms` if any."""
    found = list(contradictions(glossary, directions))
    yield from found[:_CONTRADICTIONS_NAMED]
    if (more := len(found) - _CONTRADICTIONS_NAMED) > 0:
        yield f"the glossary has {more:,} more contradictions"
    others = "languages" if terms is None else "terms or languages"
    for file, entries in groupby(unused(glossary, directions, terms), lambda entry: entry.file):
        rows = [f"{entry.term!r} ({entry.place})" for entry in entries]
        yield f"{file}: {counted(len(rows), 'unused row')}, for other {others}: {listed(rows, 5)}"


def contradictions(glossary: Glossary, directions: Sequence[Direction]) -> Iterator[str]:
    """A sentence for each two rows that disagree in one of these directions."""
    said = set()
    for src, tgt in directions:
        for decisions in glossary.decided(src, tgt).values():
            distinct: dict[tuple[str, str, bool], Decision] = {}
            for decision in decisions:
                distinct.setdefault((decision.source, decision.target, decision.approved), decision)
            for first, later in combinations(distinct.values(), 2):
                terms = first.source, first.target, later.source, later.target
                # The way back would say the same of the same rows.
                matter = frozenset((first.entry, later.entry, src, tgt, *terms))
                if (problem := _disagreement(first, later, src, tgt)) and matter not in said:
                    said.add(matter)
                    yield f"{_places(first.entry, later.entry)}: {problem}"


def unused(
    glossary: Glossary, directions: Sequence[Direction], terms: Sequence[str] | None
) -> list[Entry]:
    """The entries that decide nothing in these directions, of these `terms` if any."""
    used = set()
    for src, tgt in directions:
        if decided := glossary.decided(src, tgt):
            keys = decided if terms is None else _keys_within(terms, src, decided)
            used |= {decision.entry for key in keys for decision in decided.get(key, ())}
    return [entry for entry in glossary.entries if entry not in used]


def _keys_within(terms: Sequence[str], src: str, decided: dict[str, list[Decision]]) -> set[str]:
    """The keys of the terms, and of the parts by which they are translated word by word."""
    keys = set()
    for term in terms:
        parts = split_phrase(term, lambda text: term_key(text, src) in decided)[::2]
        keys |= {term_key(text, src) for text in (term, *parts)}
    return keys


def _disagreement(first: Decision, later: Decision, src: str, tgt: str) -> str | None:
    is_same_target = term_key(first.target, tgt) == term_key(later.target, tgt)
    if first.approved != later.approved and is_same_target:
        pair = f"{first.source!r} as {first.target!r}"
        if (first.source, first.target) == (later.source, later.target):
            return f"{pair} is both approved and rejected; it stays rejected"
        approval = first if first.approved else later
        is_brand = approval.source == approval.target and first.source != later.source
        if first.entry is not later.entry and not is_brand:
            return f"{pair} is both approved and rejected; each holds for its own capitals"
    # Two terms may well share a translation, and one row may list synonyms.
    are_two_rows = first.entry.language == src and first.entry is not later.entry
    are_approved = first.approved and later.approved
    if not (are_two_rows and are_approved) or later.target in first.entry.approved[tgt]:
        return None
    if first.source == later.source:
        return (
            f"{first.source!r} is approved both as {first.target!r}, which comes first, and as "
            f"{later.target!r}"
        )
    if is_same_target or first.source == first.target or later.source == later.target:
        return None
    return (
        f"{first.source!r} is approved as {first.target!r}, but {later.source!r} as "
        f"{later.target!r}; each holds for its own capitals"
    )


def _places(first: Entry, later: Entry) -> str:
    if first is later:
        return f"{first.file}, {first.place}"
    other = later.place if later.file == first.file else f"{later.file}, {later.place}"
    return f"{first.file}, {first.place} and {other}"
