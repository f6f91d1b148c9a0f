"""A lexicon's concepts in their words' printed forms, and as a glossary decides them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from distbli.core.review import Entry, term_key
from distbli.lexicon.glossary import Glossary
from distbli.lexicon.word_forms import Forms


class Member(NamedTuple):
    """One language's word in a concept."""

    word: str
    support: float
    approved: bool = False


@dataclass(eq=False)
class Concept:
    """A word for each of some languages. One that only a glossary has lacks a number."""

    number: int | None
    members: dict[str, Member]

    def keys(self) -> list[tuple[str, str]]:
        """Each member's language and key."""
        return [(language, term_key(one.word, language)) for language, one in self.members.items()]


def in_forms(concepts: Iterable[Concept], forms: Mapping[str, Forms]) -> list[Concept]:
    """The concepts with their words as shown. One that then repeats an earlier one joins it."""
    kept, homes = [], dict[tuple[str, str], Concept]()
    for concept in concepts:
        for language, one in concept.members.items():
            concept.members[language] = one._replace(word=forms[language].shown(one.word))
        shared = [homes[key] for key in concept.keys() if key in homes]  # noqa: SIM118
        home = next((one for one in shared if shared.count(one) > 1), None)
        if home is None:
            kept.append(home := concept)
        home.members = concept.members | home.members
        for key in home.keys():  # noqa: SIM118
            homes.setdefault(key, home)
    return kept


def without_rejected(concept: Concept, glossary: Glossary) -> Concept:
    """The concept without the words that were rejected as a translation of another of its words."""
    members = concept.members
    for a, b in combinations(list(members), 2):
        if a in members and b in members:
            one, other = (a, members[a].word), (b, members[b].word)
            if glossary.rejects(one, other):
                refusals = (
                    d for d in glossary.decided(a, b)[term_key(one[1], a)] if not d.approved
                )
                term = next(refusals).entry.language
                # The term stays, unless only its translation was approved.
                del members[min(a, b, key=lambda name: (members[name].approved, name == term))]
    return concept


def with_approved(
    concepts: list[Concept], glossary: Glossary, languages: Collection[str]
) -> list[Concept]:
    """The concepts with each approved word in its term's concept, and in no other.

    A term that no concept has gets a new one, at the end.
    """
    homes: dict[tuple[str, str], list[Concept]] = {}
    for concept in concepts:
        for key in concept.keys():  # noqa: SIM118
            homes.setdefault(key, []).append(concept)
    added = []
    for entry, words in _approved_rows(glossary, languages):
        head, term = entry.language, entry.term
        options = homes.setdefault((head, term_key(term, head)), [])
        apart = [
            one
            for one in options
            if head in one.members
            and glossary.tells_apart(entry, head, term, one.members[head].word)
        ]
        home = next((one for one in options if one not in apart and _takes(one, head, words)), None)
        if home is None:
            added.append(home := Concept(None, {}))
            options.append(home)
        for language, word in words.items():
            for other in homes.get((language, term_key(word, language)), ()):
                old = None if language == head and other in apart else other.members.get(language)
                if (
                    old
                    and not old.approved
                    and term_key(old.word, language) == term_key(word, language)
                ):
                    del other.members[language]
            home.members[language] = Member(word, 1.0, True)
    return concepts + added


def _takes(concept: Concept, head: str, words: dict[str, str]) -> bool:
    """Whether the concept still has the term, and no other approved word in these languages."""
    own = concept.members
    has_term = head in own and term_key(own[head].word, head) == term_key(words[head], head)
    taken = (own[name].word != words[name] for name in words if name in own and own[name].approved)
    return has_term and not any(taken)


def _approved_rows(
    glossary: Glossary, languages: Collection[str]
) -> list[tuple[Entry, dict[str, str]]]:
    """For each entry its term and first approved words, and then rows of any further ones."""

    def standing(entry: Entry, language: str) -> list[str]:
        approved = glossary.ruling(entry.language, language, entry.term).approved
        return [word for word in entry.approved[language] if word in approved]

    rows = []
    for entry in glossary.entries:
        words = {name: standing(entry, name) for name in entry.approved if name in languages}
        for at in range(max(map(len, words.values()), default=0)):
            further = {name: own[at] for name, own in words.items() if at < len(own)}
            rows.append((entry, {entry.language: entry.term} | further))
    return rows
