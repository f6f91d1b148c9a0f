"""A lexicon's concepts in their words' printed forms, and as a glossary decides them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, product
from typing import NamedTuple

import pyarrow as pa

from distbli.core.markup import is_word
from distbli.core.review import Entry, term_key
from distbli.glossary.editor import Editor
from distbli.glossary.rules import Glossary
from distbli.glossary.word_forms import Forms
from distbli.lexicon.numbering import FIRST_GLOSSARY_ID

Key = tuple[str, str]  # a language and the key of a term


class Member(NamedTuple):
    """A term in a concept."""

    word: str
    support: float
    approved: bool = False


@dataclass(eq=False)
class Concept:
    """For each of some languages, one term or more, the best first."""

    number: int
    members: dict[str, list[Member]]

    def words(self, language: str) -> list[str]:
        """Its terms in this language, if any."""
        return [member.word for member in self.members.get(language, ())]

    def find(self, language: str, word: str) -> Member | None:
        """The member that is this word, whatever its capitals."""
        key, members = term_key(word, language), self.members.get(language, ())
        return next((member for member in members if term_key(member.word, language) == key), None)

    def is_first(self, language: str, member: Member | None) -> bool:
        """Whether this is its best term in the language."""
        return member in self.members.get(language, [])[:1]

    def remove(self, language: str, member: Member) -> None:
        """Take a term out, and with the last one its language."""
        self.members[language].remove(member)
        if not self.members[language]:
            del self.members[language]


def edited_concepts(stored: pa.Table, languages: Sequence[str], editor: Editor) -> list[Concept]:
    """The `stored` concepts that have two of these languages, as the editor prints and decides."""
    glossary = editor.glossary
    # A term's own language finds its concept, also where it is not asked for.
    needed = {*languages, *(entry.language for entry in glossary.entries)}
    by_number: dict[int, Concept] = {}
    columns = (stored[name].to_pylist() for name in ("concept", "language", "word", "support"))
    for number, language, word, support in zip(*columns, strict=True):
        if language in needed and (is_word(word) or not editor.printed):
            concept = by_number.setdefault(number, Concept(number, {}))
            concept.members.setdefault(language, []).append(Member(word, support))
    # Rejections are applied before and after, since one may name a form or its base form.
    concepts = [without_rejected(concept, glossary) for concept in by_number.values()]
    present = {language for concept in concepts for language in concept.members}
    if forms := {name: found for name in present if (found := editor.forms(name))}:
        concepts = [in_forms(concept, forms) for concept in concepts]
    concepts = with_approved(without_repeats(concepts), glossary, languages)
    for concept in concepts:
        members = without_rejected(concept, glossary).members
        concept.members = {name: members[name] for name in languages if name in members}
    return [concept for concept in concepts if len(concept.members) > 1]


def in_forms(concept: Concept, forms: Mapping[str, Forms]) -> Concept:
    """The concept as printed. Forms that are printed alike become one term."""
    for language, members in concept.members.items():
        shown = [member._replace(word=forms[language].shown(member.word)) for member in members]
        concept.members[language] = _distinct(shown)
    return concept


def without_repeats(concepts: Iterable[Concept]) -> list[Concept]:
    """The concepts, where one that only repeats an earlier one has joined it.

    It does so if the two share two languages or more, and have the same first term in each. That
    comes of base forms, and of leaving out the language that told them apart.
    """
    kept: list[Concept] = []
    by_first_term: dict[Key, list[Concept]] = defaultdict(list)
    for concept in concepts:
        sharing = Counter(other for key in _first_keys(concept) for other in by_first_term[key])
        repeated = (
            other
            for other, same in sharing.items()
            if same > 1 and same == len(other.members.keys() & concept.members.keys())
        )
        home = next(repeated, concept)
        if home is concept:
            kept.append(concept)
        else:
            for language, members in concept.members.items():
                home.members[language] = _distinct(home.members.get(language, []) + members)
        for key in _first_keys(home):
            if home not in by_first_term[key]:
                by_first_term[key].append(home)
    return kept


def _first_keys(concept: Concept) -> list[Key]:
    return [(name, term_key(members[0].word, name)) for name, members in concept.members.items()]


def _distinct(members: list[Member]) -> list[Member]:
    """Each word once, with its highest support. The first stays first."""
    best: dict[str, Member] = {}
    for member in members:
        if member.word not in best or member.support > best[member.word].support:
            best[member.word] = member
    first, *further = best.values()
    return [first, *sorted(further, key=lambda member: -member.support)]


def without_rejected(concept: Concept, glossary: Glossary) -> Concept:
    """The concept without the members that people struck as the translation of another member."""
    if not glossary:
        return concept
    members = [(name, member) for name, terms in concept.members.items() for member in terms]
    reviewed = [(name, member) for name, member in members if glossary.rows_of(name, member.word)]
    for (src, term), (tgt, translation) in product(reviewed, members):
        are_there = term.word in concept.words(src) and translation.word in concept.words(tgt)
        if src == tgt or not are_there:
            continue
        if glossary.forbids(src, tgt, term.word, translation.word):
            # The term stays, unless its translation has the better claim to this concept.
            term_claim = term.approved, concept.is_first(src, term)
            if (translation.approved, concept.is_first(tgt, translation)) > term_claim:
                concept.remove(src, term)
            else:
                concept.remove(tgt, translation)
    return concept


def with_approved(
    concepts: list[Concept], glossary: Glossary, languages: Collection[str]
) -> list[Concept]:
    """The concepts with each approved translation first in one of its term's concepts.

    A term that has no concept for it gets a new one, at the end. Both words leave the concepts
    that would give them another translation in the same languages.
    """
    rows = list(_approved_rows(glossary, languages))
    holding: dict[Key, list[Concept]] = defaultdict(list)
    for concept in concepts if rows else ():
        for language in concept.members:
            for word in concept.words(language):
                holding[language, term_key(word, language)].append(concept)

    def concepts_of(entry: Entry, language: str, word: str) -> list[tuple[Concept, Member]]:
        """Those that hold the word, but not as another term, as "apple" is beside "Apple"."""
        found = []
        for concept in dict.fromkeys(holding[language, term_key(word, language)]):
            if member := concept.find(language, word):
                is_term = language == entry.language
                if not (is_term and glossary.tells_apart(entry, language, word, member.word)):
                    found.append((concept, member))
        return found

    added, new_numbers = [], count(FIRST_GLOSSARY_ID)
    for entry, words in rows:
        home = _home(concepts_of(entry, entry.language, entry.term), entry.language, words)
        if home is None:
            home = Concept(next(new_numbers), {})
            added.append(home)
            holding[entry.language, term_key(entry.term, entry.language)].append(home)
        for language, word in words.items():
            # The run's other terms stay only if it had this one too.
            known = home.find(language, word)
            further = [term for term in home.members[language] if term != known] if known else []
            home.members[language] = [Member(word, 1.0, approved=True), *further]
    # Only now, as a second approved translation may belong to the concept of a second sense.
    for entry, words in rows:
        for language, word in words.items():
            for concept, member in concepts_of(entry, language, word):
                has_rival = any(name in concept.members for name in words if name != language)
                if has_rival and not member.approved:
                    concept.remove(language, member)
    return concepts + added


def _home(options: list[tuple[Concept, Member]], src: str, words: dict[str, str]) -> Concept | None:
    """The concept for a term's approved `words`: that of their sense, or else the term's surest.

    It has no other approved word in their languages. A concept in which the term is only a further
    word must hold one of the translations already.
    """
    home, best_claim = None, (0, 0.0)
    for concept, term in options:
        firsts = ((name, concept.members[name][0]) for name in words if name in concept.members)
        if any(first.approved and first.word != words[name] for name, first in firsts):
            continue
        held = sum(concept.find(name, words[name]) is not None for name in words if name != src)
        if (held or concept.is_first(src, term)) and (held, term.support) > best_claim:
            home, best_claim = concept, (held, term.support)
    return home


def _approved_rows(
    glossary: Glossary, languages: Collection[str]
) -> Iterator[tuple[Entry, dict[str, str]]]:
    """For each entry its term and first approved translations, and then rows of further ones."""
    for entry in glossary.entries:
        rows: dict[int, dict[str, str]] = defaultdict(dict)
        for language in (name for name in entry.approved if name in languages):
            standing = glossary.ruling(entry.language, language, entry.term).approved
            for place, word in enumerate(w for w in entry.approved[language] if w in standing):
                rows[place][language] = word
        for words in rows.values():
            yield entry, {entry.language: entry.term} | words
