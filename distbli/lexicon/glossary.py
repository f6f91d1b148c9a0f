"""The rules by which people's decisions go before a run's translations."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from distbli.core.directions import Direction
from distbli.core.review import Entry, is_barred, term_key
from distbli.core.words import normalise_word
from distbli.lexicon.phrases import split_phrase


class Decision(NamedTuple):
    """One pair of words, as typed, and the row that approves or rejects it."""

    source: str
    target: str
    approved: bool
    entry: Entry


class Ruling(NamedTuple):
    """What holds for one term in one direction."""

    approved: Sequence[str] = ()  # as typed, in order
    rejected: Sequence[str] = ()
    as_spelt: Container[str] = ()  # the rejected ones that speak for no other case, as "Apple"

    def bars(self, language: str) -> set[str]:
        """The words of `language` that a run may no longer suggest: as keys, unless `as_spelt`."""
        words = (*self.approved, *self.rejected)
        return {word if word in self.as_spelt else term_key(word, language) for word in words}


class Glossary:
    """The decisions of some entries, of which earlier ones come first. They hold both ways.

    A rejection beats an approval of the same two spellings. An entry that decides nothing still
    shows that its term is one of its own, as "apple" beside "Apple".
    """

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        rows = list(entries)
        self.entries = [entry for entry in rows if entry.approved or entry.rejected]
        self.asked: Container[str] = ()  # the terms that are being translated together
        self._rows = {(entry.file, entry.language, entry.term) for entry in rows}
        self._has_rejections = any(entry.rejected for entry in self.entries)
        self._decided: dict[Direction, dict[str, list[Decision]]] = {}

    def decided(self, src: str, tgt: str) -> dict[str, list[Decision]]:
        """A direction's decisions, by the key of their source term."""
        if (src, tgt) not in self._decided:
            found = defaultdict(list)
            for entry in self.entries:
                for one in entry.decisions(src, tgt):
                    found[term_key(one[0], src)].append(Decision(*one, entry))
            self._decided[src, tgt] = dict(found)
        return self._decided[src, tgt]

    def ruling(self, src: str, tgt: str, term: str) -> Ruling:
        """What was decided of a term. Case is ignored, except to tell Apple from apple."""
        if not (decided := self.decided(src, tgt)) or not (
            all_ := decided.get(term_key(term, src))
        ):
            return Ruling()
        all_ = [one for one in all_ if not self.tells_apart(one.entry, src, one.source, term)]
        refusals = [one for one in all_ if not one.approved]
        standing = [
            one
            for one in all_
            if one.approved and not any(_beats(r, one, term, tgt) for r in refusals)
        ]
        exact = [one for one in standing if one.source == term]
        approved = dict.fromkeys(one.target for one in exact or standing)
        rejected = dict.fromkeys(one.target for one in refusals if one.target not in approved)
        as_spelt = [
            one.target
            for one in refusals
            if (plain := normalise_word(one.target, True, tgt)) != one.target
            and (one.entry.file, tgt, plain) in self._rows
        ]
        return Ruling(list(approved), list(rejected), tuple(as_spelt))

    def tells_apart(self, entry: Entry, language: str, word: str, term: str) -> bool:
        """Whether a term is another one than the entry's word, which differs in its case alone.

        It is if the entry's file has a row for each. Where both are only asked for, "price" still
        speaks for "Price", but "Apple" not for "apple".
        """
        if word == term:
            return False
        if entry.language == language and (entry.file, language, term) in self._rows:
            return True
        return term.islower() and not word.islower() and term in self.asked and word in self.asked

    def approves(self, language: str, word: str, others: Mapping[str, str]) -> bool:
        """Whether a word is approved as a translation of any of these words, given by language."""
        rivals = ((name, other) for name, other in others.items() if name != language)
        return any(word in self.ruling(name, language, other).approved for name, other in rivals)

    def rejects(self, one: tuple[str, str], other: tuple[str, str]) -> bool:
        """Whether two (language, word) must not stand as translations of each other."""
        if not self._has_rejections:
            return False
        ruling = self.ruling(one[0], other[0], one[1])
        barred = ruling._replace(approved=()).bars(other[0])
        return is_barred(other[1], barred, other[0]) and other[1] not in ruling.approved

    def contradictions(self, directions: Iterable[Direction]) -> Iterator[str]:
        """A sentence for each two rows that disagree in one of these directions."""
        said = set()
        for src, tgt in directions:
            for decisions in self.decided(src, tgt).values():
                distinct = {one[:3]: one for one in reversed(decisions)}.values()
                for later, first in combinations(distinct, 2):
                    # The way back would say the same of the same rows.
                    matter = frozenset((first.entry, later.entry, src, tgt, *first[:2], *later[:2]))
                    if (problem := _disagreement(first, later, src, tgt)) and matter not in said:
                        said.add(matter)
                        yield f"{_places(first.entry, later.entry)}: {problem}"

    def unused(self, directions: Iterable[Direction], terms: Iterable[str] | None) -> list[Entry]:
        """The entries that decide nothing in these directions, of these `terms` if any."""
        asked, directions = None if terms is None else list(terms), list(directions)
        keys = {direction: self._keys_within(asked or (), *direction) for direction in directions}
        used = {
            one.entry
            for direction in directions
            for key, decisions in self.decided(*direction).items()
            if asked is None or key in keys[direction]
            for one in decisions
        }
        return [entry for entry in self.entries if entry not in used]

    def _keys_within(self, terms: Iterable[str], src: str, tgt: str) -> set[str]:
        """The keys of the terms, and of the parts by which they are translated word by word."""
        decided, keys = self.decided(src, tgt), set()
        for term in terms:
            parts = split_phrase(term, lambda text: term_key(text, src) in decided)[::2]
            keys |= {term_key(text, src) for text in (term, *parts)}
        return keys


def _beats(refusal: Decision, approval: Decision, term: str, tgt: str) -> bool:
    """With other capitals in the target, the approval corrects the spelling that was refused."""
    if refusal.source == approval.source:
        return refusal.target == approval.target
    return approval.source != term and term_key(refusal.target, tgt) == term_key(
        approval.target, tgt
    )


def _disagreement(first: Decision, later: Decision, src: str, tgt: str) -> str | None:
    if first.approved != later.approved and term_key(first.target, tgt) == term_key(
        later.target, tgt
    ):
        pair = f"{first.source!r} as {first.target!r}"
        if first[:2] == later[:2]:
            return f"{pair} is both approved and rejected; it stays rejected"
        approval = first if first.approved else later
        is_brand = approval.source == approval.target and first.source != later.source
        if first.entry is not later.entry and not is_brand:
            return f"{pair} is both approved and rejected; each holds for its own capitals"
    # Two terms may well share a translation, and one row may list synonyms.
    is_own = first.entry.language == src and first.entry is not later.entry
    is_second = first.approved and later.approved
    if is_own and is_second and later.target not in first.entry.approved[tgt]:
        if first.source == later.source:
            return (
                f"{first.source!r} is approved both as {first.target!r}, which comes first, and as "
                f"{later.target!r}"
            )
        is_name = first.source == first.target or later.source == later.target
        if not is_name and term_key(first.target, tgt) != term_key(later.target, tgt):
            return (
                f"{first.source!r} is approved as {first.target!r}, but {later.source!r} as "
                f"{later.target!r}; each holds for its own capitals"
            )
    return None


def _places(first: Entry, later: Entry) -> str:
    other = later.place if later.file == first.file else f"{later.file}, {later.place}"
    return f"{first.file}, {first.place}" + f" and {other}" * (first is not later)
