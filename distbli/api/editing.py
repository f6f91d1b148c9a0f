"""A run's translations as people want them: obeying a glossary, and in their printed forms."""

import os
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from distbli.api.directions import StoredPair
from distbli.api.pair import Pair
from distbli.api.tables import LOG, VectorsLike, listed, warn
from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.review import term_key
from distbli.formats.languages import aliases
from distbli.formats.locations import Location
from distbli.formats.tables.glossary_files import GlossaryFile, read_glossary
from distbli.lexicon.glossary import Glossary
from distbli.lexicon.phrases import other_spellings
from distbli.lexicon.word_forms import Choice, Forms, is_word, lemmatiser
from distbli.pipeline.spellings import read_spellings
from distbli.rank.retrieval import MAX_RANK
from distbli.store.folder import RunFolder
from distbli.store.results import Row, config_of

Glossaries = Location | Sequence[Location] | None
FROM_GLOSSARY = "glossary"
_CONTRADICTIONS_NAMED = 20
_SPARE_RANKS = 2


class Editing(NamedTuple):
    """What is asked of an editor."""

    glossary: Glossaries = None
    base_forms: bool = False
    printed: bool = False  # words have their usual spelling, and markup and punctuation go


class Editor:
    """Applies an `Editing` to some directions of the results `rows`, of one config and seed."""

    def __init__(
        self, editing: Editing, folder: RunFolder, rows: list[Row], directions: Sequence[Direction]
    ) -> None:
        glossary, base_forms, printed = editing
        self.folder, self.rows, self.directions = folder, rows, directions
        self.languages = {row[side] for row in rows for side in ("src", "tgt")}
        given = [glossary] if isinstance(glossary, str | os.PathLike) else list(glossary or ())
        only = directions[0] if len(directions) == 1 else None
        self.locations = given
        self.files = [read_glossary(file, self.languages, only) for file in given]
        # As with settings, the file that is named last comes first.
        self.glossary = Glossary(row.entry for file in self.files[::-1] for row in file.rows)
        self.base_forms, self.printed = base_forms, printed or base_forms
        self._forms: dict[str, Forms] = {}
        if base_forms:
            lemmatiser(())  # without the extra, fail before any work
        warn(warning for file in self.files for warning in file.warnings)

    @property
    def is_idle(self) -> bool:
        """Whether it leaves every translation as it is."""
        return not (self.files or self.printed)

    def was_given(self, file: GlossaryFile | None) -> bool:
        """Whether this is one of its glossaries."""
        return any(file is own for own in self.files)

    def report(self, terms: Iterable[str] | None = None) -> None:
        """Warn of contradictions, and of rows that concern none of the directions or `terms`."""
        problems = list(self.glossary.contradictions(self.directions))
        warn(problems[:_CONTRADICTIONS_NAMED])
        if (more := len(problems) - _CONTRADICTIONS_NAMED) > 0:
            LOG.warning(f"the glossary has {more:,} more contradictions")
        unused = self.glossary.unused(self.directions, terms)
        asked = "languages" if terms is None else "terms or languages"
        for file, group in groupby(unused, lambda entry: entry.file):
            rows = [f"{entry.term!r} ({entry.place})" for entry in group]
            count = f"{len(rows):,} unused row{'s' * (len(rows) > 1)}"
            LOG.warning(f"{file}: {count}, for other {asked}: {listed(rows, 5)}")
        for file in self.files:
            if not file.entries:
                LOG.warning(f"{file.name}: no row is approved or rejected, so it changes nothing")

    def forms(self, language: str) -> Forms:
        """How the words of a language are shown."""
        if language not in self._forms:
            spellings: dict[str, str] | None = {} if self.printed else None
            lemma = None
            own = (row for row in self.rows if language in (row["src"], row["tgt"]))
            row = next(row for row in own if row["provenance"])
            try:
                spellings = read_spellings(self.folder, row, language) if self.printed else None
            except InputError as error:
                LOG.warning(f"{language} stays in lower case, as the run kept no capitals: {error}")
            has_capitals = bool(spellings) or not config_of(row)["data"]["lowercase"]
            if self.base_forms and not (lemma := lemmatiser(aliases(language), has_capitals)):
                LOG.warning(f"simplemma has no base forms of {language}, whose words stay as found")
            self._forms[language] = Forms(spellings, lemma, language)
        return self._forms[language]

    def choices(self, pair: StoredPair, term: str, found: Iterable[Choice]) -> list[Choice]:
        """A term's approved translations, and then those of the run's that may be shown."""
        ruling = self.glossary.ruling(pair.facts.src, pair.facts.tgt, term)
        if self.printed:
            found = [one for one in found if is_word(one.word)]
        own = self.forms(pair.facts.tgt).choices(term, found, ruling.bars(pair.facts.tgt))
        return [Choice(word, None, 1.0, FROM_GLOSSARY) for word in ruling.approved] + own

    def candidates(
        self,
        source: "PlainPair",
        terms: Iterable[str],
        k: int,
        vectors: Location | VectorsLike | None = None,
    ) -> dict[str, list[Choice]]:
        """The run's own translations of each term: enough of them that `choices` can leave k."""
        found: dict[str, list[Choice]] = {term: [] for term in terms}
        rejected = {t: len(self.glossary.ruling(source.src, source.tgt, t).rejected) for t in found}
        for some in ([t for t in found if not rejected[t]], [t for t in found if rejected[t]]):
            depth = self.depth(source.stored, k + max((rejected[t] for t in some), default=0))
            for one in source.translate(some, depth, vectors=vectors) if some else ():
                found[one.source].append(Choice(one.target, one.score, one.confidence, one.origin))
        return found

    def depth(self, pair: StoredPair, k: int) -> int:
        """Deeper ranks, as far as they are written, stand in for what is pooled or left out."""
        deeper = MAX_RANK if self.base_forms else k + _SPARE_RANKS
        return min(max(k, min(deeper, pair.facts.top_k)), MAX_RANK)


def wanted_choices(choices: list[Choice], k: int, min_confidence: float) -> list[Choice]:
    """Every approved choice, and the others among the first k that are sure enough."""
    least = float(np.float32(min_confidence))  # as confidences are stored
    return [
        one
        for at, one in enumerate(choices)
        if one.origin == FROM_GLOSSARY or (at < k and one.confidence >= least)
    ]


class PlainPair(Pair):
    """A run's own translations. Only the words of `named` draw a warning if they are unknown."""

    def __init__(self, stored: StoredPair) -> None:
        super().__init__(stored)
        self.stored = stored
        self.named: Collection[str] = ()

    def known_spellings(self, terms: Iterable[str]) -> dict[str, str]:
        """For the terms that the vocabulary has in another spelling only, that spelling."""
        found: dict[str, str] = {}
        for term in terms:
            known = self._space.source.language.rows
            options = (term, *other_spellings(term))
            first = next((one for one in options if self._key(one) in known), term)
            found |= {term: first} if first != term else {}
        return found

    def _report_unknown(self, words: Sequence[str], note: str) -> None:
        if named := [word for word in words if term_key(word, self.src) in self.named]:
            super()._report_unknown(named, note)
