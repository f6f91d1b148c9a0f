"""The user's own terms, translated into every language asked for."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from distbli.core.errors import InputError
from distbli.core.messages import LOG, listed, warn
from distbli.formats.locations import Location
from distbli.formats.tables.term_lists import TermList, read_terms
from distbli.glossary import phrases
from distbli.glossary.editor import Editor, first_choices
from distbli.glossary.evidence import Evidence, gather_evidence
from distbli.glossary.rules import Glossary, Ruling
from distbli.lookup.choices import ENCODER, Choice
from distbli.lookup.given import MoreVectors, as_terms
from distbli.lookup.pair import Pair
from distbli.lookup.results import StoredResult

Terms = Location | Iterable[str]


@dataclass(frozen=True)
class Translated:
    """Distinct terms of the language `src`, and for each target language each term's choices."""

    src: str
    terms: list[str]
    choices: dict[str, dict[str, list[Choice]]]
    glossary: Glossary
    evidence: dict[str, dict[str, Evidence]]  # likewise, for the languages that have a text

    def occurrences(self, term: str) -> int:
        """How often a term occurs, in the text that has it most often."""
        return max(by_term[term].occurrences for by_term in self.evidence.values())

    def ruling(self, tgt: str, term: str) -> Ruling:
        """What the glossary says of one of the terms."""
        return self.glossary.ruling(self.src, tgt, term, self.asked)

    @cached_property
    def asked(self) -> set[str]:
        """The terms, as a set."""
        return set(self.terms)


def term_list(terms: Terms, language: str) -> TermList:
    """The terms of a file or of a list. Blank ones are dropped."""
    if isinstance(terms, str | os.PathLike):
        found = read_terms(terms, language)
    elif typed := [term.strip() for term in as_terms(terms) if term.strip()]:
        found = TermList(typed, [{} for _ in typed])
    else:
        raise InputError("there are no terms to translate")
    warn(found.warnings)
    if repeated := [repr(term) for term, count in Counter(found.terms).items() if count > 1]:
        LOG.warning(f"given more than once: {listed(repeated, 6)}")
    return found


def translate_terms(
    terms: Iterable[str],
    results: Sequence[StoredResult],
    editor: Editor,
    k: int,
    vectors: MoreVectors = None,
    *,
    with_evidence: bool,
) -> Translated:
    """Every term's first k choices in these directions, which have one source language."""
    distinct = list(dict.fromkeys(terms))
    editor.report(distinct)
    translated = Translated(results[0].facts.src, distinct, {}, editor.glossary, {})
    for result in results:
        pair, tgt = Pair(result), result.facts.tgt
        translated.choices[tgt] = _translate(distinct, pair, editor, k, vectors)
        if with_evidence and result.has_text:
            shown = {term: _may_be_shown(translated, tgt, term) for term in distinct}
            translated.evidence[tgt] = gather_evidence(pair.concordance, shown)
    return translated


def _may_be_shown(translated: Translated, tgt: str, term: str) -> list[str]:
    """The translations that a term's cell may come to hold."""
    ruling = translated.ruling(tgt, term)
    typed = [ruling.edit.typed] if ruling.edit else []
    return [choice.target for choice in translated.choices[tgt][term][:1]] + [
        *ruling.approved,
        *typed,
    ]


def _translate(
    terms: list[str], pair: Pair, editor: Editor, k: int, vectors: MoreVectors
) -> dict[str, list[Choice]]:
    """Each term as a whole, or else word by word."""
    found, asked = editor.look_up(pair, terms, k, vectors), set(terms)

    def is_approved(part: str) -> bool:
        return bool(editor.glossary.ruling(pair.src, pair.tgt, part, asked).approved)

    # An encoder gives one word for a whole phrase, so the words' own translations stand beside it.
    lacking = [term for term in terms if all(choice.origin == ENCODER for choice in found[term])]
    split = {term: phrases.split_phrase(term, is_approved) for term in lacking}
    split = {term: parts for term, parts in split.items() if len(parts) > 1}
    words = {word for parts in split.values() for word in parts[::2] if phrases.has_letters(word)}
    of_words = editor.look_up(pair, sorted(words), 1, vectors)
    best = {word: choices[0] for word, choices in of_words.items() if choices}
    for term, parts in split.items():
        glossed = phrases.word_by_word(parts, best)
        ruling = editor.glossary.ruling(pair.src, pair.tgt, term, asked)
        offered = [choice.target for choice in found[term]]
        if glossed and glossed.target not in offered and not ruling.bars(glossed.target):
            found[term].insert(1, glossed)
    return {term: first_choices(choices, k) for term, choices in found.items()}


def report_gaps(translated: Translated) -> None:
    """Name the terms that have no translation, or only one word by word."""
    missing, glossed = defaultdict(list), defaultdict(list)
    for language, by_term in translated.choices.items():
        for term, choices in by_term.items():
            if not choices:
                missing[term].append(language)
            elif choices[0].origin == phrases.WORD_BY_WORD:
                glossed[term].append(language)
    for what, gaps in (("no translation", missing), (phrases.WORD_BY_WORD, glossed)):
        named = []
        for term, languages in gaps.items():
            is_everywhere = len(languages) == len(translated.choices)
            named.append(repr(term) if is_everywhere else f"{term!r} ({', '.join(languages)})")
        if named:
            total = len(translated.terms)
            LOG.warning(f"{what}, {len(named):,} of {total:,} terms: {listed(named, 6)}")
