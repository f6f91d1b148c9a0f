"""A lexicon's concepts in their words' printed forms, and as a glossary decides them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, permutations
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
    """One language's term in a concept."""

    word: str
    support: float
    approved: bool = False


@dataclass(eq=False)
class Concept:
    """A term for each of some languages, by language."""

    number: int
    members: dict[str, Member]

    @property
    def term_keys(self) -> list[Key]:
        """Each member's language and key."""
        return [(name, term_key(member.word, name)) for name, member in self.members.items()]


def edited_concepts(stored: pa.Table, languages: Sequence[str], editor: Editor) -> list[Concept]:
    """The `stored` lexicon's concepts in these languages, as the editor prints and decides."""
    glossary = editor.glossary
    # A term's own language finds its concept, also where it is not asked for.
    needed = {*languages, *(entry.language for entry in glossary.entries)}
    by_number: dict[int, Concept] = {}
    columns = (stored[name].to_pylist() for name in ("concept", "language", "word", "support"))
    for number, language, word, support in zip(*columns, strict=True):
        if language in needed and (is_word(word) or not editor.printed):
            concept = by_number.setdefault(number, Concept(number, {}))
            concept.members[language] = Member(word, support)
    # Rejections are applied before and after, since one may name a form or its base form.
    concepts = [without_rejected(concept, glossary) for concept in by_number.values()]
    present = {language for concept in concepts for language in concept.members}
    if forms := {name: found for name in present if (found := editor.forms(name))}:
        concepts = in_forms(concepts, forms)
    concepts = with_approved(concepts, glossary, languages)
    for concept in concepts:
        members = without_rejected(concept, glossary).members
        concept.members = {name: members[name] for name in languages if name in members}
    return concepts


def in_forms(concepts: Iterable[Concept], forms: Mapping[str, Forms]) -> list[Concept]:
    """The concepts as printed. One that then shares two terms with an earlier one joins it."""
    kept, homes = [], dict[Key, Concept]()
    for concept in concepts:
        for language, member in concept.members.items():
            concept.members[language] = member._replace(word=forms[language].shown(member.word))
        sharing = [homes[key] for key in concept.term_keys if key in homes]
        home = next((other for other in sharing if sharing.count(other) > 1), concept)
        if home is concept:
            kept.append(concept)
        home.members = concept.members | home.members
        for key in home.term_keys:
            homes.setdefault(key, home)
    return kept


def without_rejected(concept: Concept, glossary: Glossary) -> Concept:
    """The concept without the members that people struck as the translation of another member."""
    members = concept.members
    for src, tgt in permutations(list(members), 2) if glossary else ():
        if src not in members or tgt not in members:
            continue
        term, translation = members[src], members[tgt]
        if glossary.rows_of(src, term.word) and glossary.forbids(
            src, tgt, term.word, translation.word
        ):
            # The term stays, unless only its translation was approved.
            del members[src if translation.approved and not term.approved else tgt]
    return concept


def with_approved(
    concepts: list[Concept], glossary: Glossary, languages: Collection[str]
) -> list[Concept]:
    """The concepts with each approved translation in its term's concept, and in no other.

    A term that no concept has gets a new one, at the end.
    """
    homes: dict[Key, list[Concept]] = defaultdict(list)
    for concept in concepts:
        for key in concept.term_keys:
            homes[key].append(concept)
    added, new_numbers = [], count(FIRST_GLOSSARY_ID)
    for entry, words in _approved_rows(glossary, languages):
        src, term = entry.language, entry.term
        options = homes[src, term_key(term, src)]
        apart = [
            concept
            for concept in options
            if src in concept.members
            and glossary.tells_apart(entry, src, term, concept.members[src].word)
        ]
        home = next((c for c in options if c not in apart and _takes(c, src, words)), None)
        if home is None:
            home = Concept(next(new_numbers), {})
            added.append(home)
            options.append(home)
        for language, word in words.items():
            key = language, term_key(word, language)
            for other in homes[key]:
                stays = language == src and other in apart
                if key in other.term_keys and not other.members[language].approved and not stays:
                    del other.members[language]
            home.members[language] = Member(word, 1.0, approved=True)
    return concepts + added


def _takes(concept: Concept, src: str, words: dict[str, str]) -> bool:
    """Whether the concept still has the term, and no other approved word in these languages."""
    has_term = (src, term_key(words[src], src)) in concept.term_keys
    return has_term and not any(
        member.approved and member.word != words[language]
        for language, member in concept.members.items()
        if language in words
    )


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
