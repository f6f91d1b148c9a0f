"""A run's translations as people want them: obeying a glossary, and in their printed forms."""

import os
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from distbli.core.directions import Direction
from distbli.core.markup import is_word
from distbli.core.messages import LOG, warn
from distbli.core.review import term_key
from distbli.formats.languages import aliases
from distbli.formats.locations import Location
from distbli.formats.tables.glossary_files import read_glossary
from distbli.glossary.problems import problems
from distbli.glossary.rules import GLOSSARY, Glossary, apply_glossary
from distbli.glossary.word_forms import Forms, lemmatiser
from distbli.lookup.choices import RANKED, Choice, Filter, by_source
from distbli.lookup.given import MoreVectors
from distbli.lookup.pair import Pair
from distbli.lookup.results import StoredResult
from distbli.lookup.runs import languages_of
from distbli.pipeline.spellings import read_spellings
from distbli.rank.retrieval import MAX_RANK
from distbli.store.folder import RunFolder
from distbli.store.results import Row, config_of

Glossaries = Location | Sequence[Location] | None
_SPARE_RANKS = 2  # which stand in for markup that is left out


def glossary_locations(glossary: Glossaries) -> list[Location]:
    """No file, one or several, as a list."""
    return [glossary] if isinstance(glossary, str | os.PathLike) else list(glossary or ())


class Editor:
    """Applies glossaries to some `directions` of the results `rows`, of one config and seed.

    With `printed` or `base_forms`, words get their usual spelling, and markup is left out.
    """

    def __init__(
        self,
        folder: RunFolder,
        rows: list[Row],
        directions: Sequence[Direction],
        glossary: Glossaries,
        *,
        base_forms: bool,
        printed: bool,
    ) -> None:
        self._folder, self._rows, self._directions = folder, rows, directions
        self._base_forms, self.printed = base_forms, printed or base_forms
        self._forms: dict[str, Forms] = {}
        if base_forms:
            lemmatiser(())  # without the extra, fail before any work
        self.languages = languages_of(rows)
        only = directions[0] if len(directions) == 1 else None
        self.locations = glossary_locations(glossary)
        self.files = [read_glossary(file, self.languages, only) for file in self.locations]
        # As with settings, the file that is named last comes first.
        self.glossary = Glossary(row.entry for file in self.files[::-1] for row in file.rows)

    @classmethod
    def of(
        cls,
        results: Sequence[StoredResult],
        glossary: Glossaries,
        *,
        base_forms: bool,
        printed: bool,
    ) -> "Editor":
        """The editor for these directions of a run."""
        folder, rows = results[0].folder, list(results[0].results.values())
        directions = [(result.facts.src, result.facts.tgt) for result in results]
        return cls(folder, rows, directions, glossary, base_forms=base_forms, printed=printed)

    @property
    def is_idle(self) -> bool:
        """Whether it leaves every translation as it is."""
        return not (self.files or self.printed)

    def report(self, terms: Sequence[str] | None = None) -> None:
        """Warn of what is amiss in the glossaries, which serve these `terms` or all."""
        for file in self.files:
            warn(file.warnings)
            if not file.entries:
                LOG.warning(f"{file.name}: no row is approved or rejected yet")
        warn(problems(self.glossary, self._directions, terms))

    def forms(self, language: str) -> Forms | None:
        """How the words of a language are printed; None where they stay as they are stored."""
        if self.printed and language not in self._forms:
            self._forms[language] = self._read_forms(language)
        return self._forms.get(language)

    def look_up(
        self, pair: Pair, terms: Sequence[str], k: int, vectors: MoreVectors = None
    ) -> dict[str, list[Choice]]:
        """Each term's approved translations and then the run's: k or more, where it has them."""
        found, asked = self._run_choices(pair, terms, k, vectors), set(terms)
        return {term: self._applied(pair, term, found[term], asked) for term in terms}

    def rows(self, pair: Pair, wanted: Filter) -> pa.Table:
        """The `RANKED` rows of a dictionary that pass the filter. Approved ones always do."""
        if self.is_idle:
            return pair.rows(wanted)
        columns: dict[str, list[object]] = {name: [] for name in RANKED.names}
        for term, choices in self.headwords(pair, wanted):
            for rank, choice in enumerate(sure_choices(choices, wanted.min_confidence), 1):
                columns["source"].append(term)
                columns["rank"].append(rank)
                for name, value in zip(Choice._fields, choice, strict=True):
                    columns[name].append(value)
        return pa.table(columns, schema=RANKED)

    def headwords(self, pair: Pair, wanted: Filter) -> Iterator[tuple[str, list[Choice]]]:
        """A dictionary's source terms as printed, and then the glossary's other approved terms.

        Each has its `first_choices`, however unsure they are.
        """
        src, tgt, k = pair.src, pair.tgt, wanted.ranks(pair.facts.top_k)
        depth = k if wanted.mutual else self._depth(pair, k)
        found = by_source(pair.rows(replace(wanted, top_k=depth, min_confidence=None)))
        if self.glossary and not wanted.mutual:
            barring = [word for word in found if self.glossary.ruling(src, tgt, word).barred]
            for word, choices in self._run_choices(pair, barring, k).items():
                others = [choice for choice in choices if choice.target.lower() != word.lower()]
                found[word] = others if wanted.no_copies else choices
        forms, approved = self.forms(src), self._approved_terms(src, tgt)
        for headword, word in self._speakers(pair, list(found)).items():
            choices = found[word]
            if headword != word:  # what was rejected for this form must not come back with another
                choices = self._applied(pair, word, choices)
            # In a run that keeps case, Apple and apple each have a turn of their own.
            typed = approved.pop(term_key(headword, src), [])
            terms = [term for term in typed if term == word or term not in found]
            if terms and not self.glossary.ruling(src, tgt, headword).approved:
                terms.append(headword)  # the glossary has it as a separate term
            for term in terms or [forms.shown(word) if forms else word]:
                yield term, first_choices(self._applied(pair, term, choices), k)
        for typed in approved.values():
            for term in typed:
                yield term, self._applied(pair, term, [])

    def _applied(
        self, pair: Pair, term: str, choices: list[Choice], asked: Container[str] = ()
    ) -> list[Choice]:
        ruling = self.glossary.ruling(pair.src, pair.tgt, term, asked)
        return apply_glossary(ruling, term, choices, self.forms(pair.tgt))

    def _run_choices(
        self, pair: Pair, terms: Sequence[str], k: int, vectors: MoreVectors = None
    ) -> dict[str, list[Choice]]:
        """Enough of the run's choices for each term that k are left without the barred ones."""
        depths = {
            term: self._depth(pair, k + len(self.glossary.ruling(pair.src, pair.tgt, term).barred))
            for term in terms
        }
        found: dict[str, list[Choice]] = {}
        for depth in sorted(set(depths.values())):
            found |= pair.look_up([t for t in depths if depths[t] == depth], depth, vectors)
        return found

    def _depth(self, pair: Pair, k: int) -> int:
        """Deeper ranks, as far as they are written, stand in for what is pooled or left out."""
        deeper = MAX_RANK if self._base_forms else k + _SPARE_RANKS
        return min(max(k, min(deeper, pair.facts.top_k)), MAX_RANK)

    def _approved_terms(self, src: str, tgt: str) -> dict[str, list[str]]:
        """The source terms that have an approved translation, as typed, by their key."""
        found = {}
        for key, decisions in self.glossary.decided(src, tgt).items():
            typed = dict.fromkeys(decision.source for decision in decisions if decision.approved)
            found[key] = [term for term in typed if self.glossary.ruling(src, tgt, term).approved]
        return found

    def _speakers(self, pair: Pair, words: list[str]) -> dict[str, str]:
        """For each headword, the stored word whose translations it gets.

        With base forms that is the base form if the run has it, and else its most frequent form.
        """
        forms, speakers = self.forms(pair.src), {}
        for word in words:
            headword = word
            if forms and not self.glossary.ruling(pair.src, pair.tgt, word).approved:
                if not is_word(word):
                    continue
                if self._base_forms:
                    headword = pair.facts.key(forms.shown(word))
            if headword not in speakers or headword == word:
                speakers[headword] = word
        return speakers

    def _read_forms(self, language: str) -> Forms:
        row = next(r for r in self._rows if r["provenance"] and language in (r["src"], r["tgt"]))
        spellings, lemma = read_spellings(self._folder, row, language), None
        has_capitals = bool(spellings) or not config_of(row)["data"]["lowercase"]
        if self._base_forms and not (lemma := lemmatiser(aliases(language), has_capitals)):
            LOG.warning(f"simplemma has no base forms of {language}, whose words stay as found")
        return Forms(language, spellings, lemma)


def first_choices(choices: list[Choice], k: int) -> list[Choice]:
    """The first k choices, and any further ones that are approved."""
    return choices[:k] + [choice for choice in choices[k:] if choice.origin == GLOSSARY]


def sure_choices(choices: list[Choice], min_confidence: float | None) -> list[Choice]:
    """The choices of at least this confidence. An approved one has 1."""
    if not min_confidence:
        return choices
    least = float(np.float32(min_confidence))  # as confidences are stored
    return [choice for choice in choices if choice.confidence >= least]
