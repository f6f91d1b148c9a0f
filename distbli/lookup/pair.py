"""One direction, to translate with and to score."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Protocol

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from distbli.core.errors import ConfigError
from distbli.core.messages import LOG
from distbli.evaluation.measures import LOW_COVERAGE, Scores
from distbli.formats.notes import shown
from distbli.lookup.choices import RANKED, UNSEEN, Choice, Filter, Translation, by_source
from distbli.lookup.given import MoreVectors, PairsLike, Vectors, as_terms, word_pairs
from distbli.lookup.results import Result, StoredResult
from distbli.lookup.spellings import near_spellings, same_spellings
from distbli.lookup.texts import NEEDS_TEXT
from distbli.lookup.translator import LookupTranslator
from distbli.store.dictionaries import COLUMNS, first_terms, without_copies

if TYPE_CHECKING:
    from distbli.terminology.concordance import Concordance
    from distbli.terminology.examples import Example

_UNKNOWN_NAMED = 20
_SIMILAR = 0.7


class Editor(Protocol):
    """What stands between a run's translations and their reader, such as a glossary."""

    def look_up(
        self, pair: "Pair", terms: Sequence[str], k: int, vectors: MoreVectors = None
    ) -> dict[str, list[Choice]]:
        """`Pair.look_up`, edited. A term may have more than k choices."""

    def rows(self, pair: "Pair", wanted: Filter) -> pa.Table:
        """`Pair.rows`, edited."""


class Pair:
    """A direction from `src` to `tgt`, as `align_vectors` and `Run.pair` return it."""

    def __init__(self, result: Result, editor: Editor | None = None) -> None:
        self._result, self._editor = result, editor
        self.facts = result.facts

    def __repr__(self) -> str:
        status = "aligned" if self.aligned else "unaligned"
        return f"<Pair {self.facts.name}: {status}, signal {self.signal:.2f}>"

    @property
    def src(self) -> str:
        """The source language."""
        return self.facts.src

    @property
    def tgt(self) -> str:
        """The target language."""
        return self.facts.tgt

    @property
    def aligned(self) -> bool:
        """The verdict, reached without gold. An unaligned pair's translations are not usable."""
        return self.facts.aligned

    @property
    def signal(self) -> float:
        """The strength of the evidence behind the verdict."""
        return self.facts.signal

    def reversed(self) -> "Pair":
        """The same pair, from `tgt` to `src`."""
        return Pair(self._result.reversed(), self._editor)

    def translate(
        self, words: str | Iterable[str], top_k: int = 5, *, vectors: MoreVectors = None
    ) -> list[Translation]:
        """The `top_k` translations of each term, in order. An unknown one has none, and a warning.

        Words beyond the vocabulary are sought in the vectors that were aligned, or in `vectors`,
        which is another copy of those: a fastText model composes any word from its subwords.
        """
        k, terms = Filter(top_k).ranks(self.facts.top_k), as_terms(words)
        if self._editor:
            found = self._editor.look_up(self, terms, k, vectors)
        else:
            found = self.look_up(terms, k, vectors)
        self._report_unknown([term for term, choices in found.items() if not choices])
        return [
            Translation(term, choice.target, rank, choice.score, choice.confidence, choice.origin)
            for term in terms
            for rank, choice in enumerate(found[term][:k], 1)
        ]

    def examples(self, term: str, translation: str, most: int = 3) -> list["Example"]:
        """Pairs of sentences from the run's text in which a term has this translation.

        Each has a `source` and a `target`, and as a string it marks both terms.
        """
        from distbli.terminology.usage import usages

        (usage,) = usages(self.concordance, [term])
        return list(islice(usage.examples(translation), most))

    def require_text(self) -> None:
        """Refuse a pair that has no sentences to show."""
        if not (isinstance(self._result, StoredResult) and self._result.has_text):
            raise ConfigError(f"{self.facts.name} has no examples: {NEEDS_TEXT}")

    @cached_property
    def concordance(self) -> "Concordance":
        """Its parallel text, to search in."""
        from distbli.terminology.concordance import Concordance

        self.require_text()
        text = self._translator.translator.text
        assert text
        return Concordance(text.bitext)

    def dictionary(
        self,
        top_k: int | None = None,
        *,
        max_words: int | None = None,
        min_confidence: float = 0.0,
        mutual: bool = False,
        no_copies: bool = False,
    ) -> pa.Table:
        """Columns source, target, rank, score and confidence, the most frequent term first.

        `mutual` keeps the pairs in which each term is among the other's `top_k`. `no_copies`
        leaves out the terms that translate to themselves, such as names and numbers.
        """
        wanted = Filter(top_k, max_words, min_confidence, mutual, no_copies)
        rows = self._editor.rows(self, wanted) if self._editor else self.rows(wanted)
        return rows.select(COLUMNS)

    def evaluate(self, gold: PairsLike) -> Scores:
        """Scores against word pairs, a dict or a dictionary file, computed as a run's are."""
        pairs = word_pairs(gold, "gold", (self.src, self.tgt), self.facts.lowercase)
        scores = self._translator.scores(pairs, (self.src, self.tgt))
        if (scores.coverage or 0) < LOW_COVERAGE:
            LOG.warning(f"few gold words are known: are they {self.src} and {self.tgt}?")
        return scores

    def vectors(self) -> tuple[Vectors, Vectors]:
        """The source's and the target's vectors in their shared space."""
        return self._translator.shared_vectors()

    def look_up(
        self, terms: Sequence[str], k: int, vectors: MoreVectors = None
    ) -> dict[str, list[Choice]]:
        """The run's k best choices for each term as it was typed, without the editor."""

        def choices_of(spellings: dict[str, str]) -> dict[str, list[Choice]]:
            ranked = by_source(self._ranked(list(dict.fromkeys(spellings.values())), k, vectors))
            return {term: ranked.get(spelling, []) for term, spelling in spellings.items()}

        found = choices_of({term: self._known(term) or self.facts.key(term) for term in terms})
        respelt = {}
        for term, choices in found.items():
            # The answer of an encoder, or of a word's kin, is only a guess.
            is_missing = not (self._known(term) or any(UNSEEN in one.origin for one in choices))
            if is_missing and (known := self._known(*near_spellings(term))):
                respelt[term] = known
        return found | choices_of(respelt)

    def rows(self, wanted: Filter) -> pa.Table:
        """The `RANKED` rows of the run's dictionary that pass the filter, without the editor."""
        k = wanted.ranks(self.facts.top_k)
        table = self._most_frequent(wanted.max_words or self.facts.max_words, k)
        if wanted.no_copies:
            table = without_copies(table)
        # In float32, so that a confidence that is printed as 0.7 passes a limit of 0.7.
        least = pa.scalar(wanted.min_confidence or 0.0, pa.float32())
        keep = pc.greater_equal(table["confidence"], least)
        if wanted.mutual:
            back = self.reversed()._most_frequent(None, k)
            ours = pc.binary_join_element_wise(table["source"], table["target"], "\0")
            theirs = pc.binary_join_element_wise(back["target"], back["source"], "\0")
            keep = pc.and_(keep, pc.is_in(ours, theirs))
        return table if pc.all(keep, skip_nulls=False).as_py() else table.filter(keep)

    def has_written(self, wanted: Filter) -> bool:
        """Whether `rows` only has to read what the run wrote, and so loads no vectors or text."""
        k = wanted.ranks(self.facts.top_k)
        has_back = not wanted.mutual or self.reversed()._is_written(None, k)
        return has_back and self._is_written(wanted.max_words or self.facts.max_words, k)

    def _is_written(self, count: int | None, k: int) -> bool:
        return self._result.is_written and k <= self.facts.top_k and self.facts.covers(count)

    def _ranked(self, terms: Sequence[str], k: int, vectors: MoreVectors = None) -> pa.Table:
        """Ranks 1 to k of these stored spellings: the written table, or else the sources."""
        tables, missing = [RANKED.empty_table()], terms
        if k <= self.facts.top_k:
            written = self._written
            is_asked = pc.is_in(written["source"], pa.array(terms, pa.string()))
            tables.append(written.filter(pc.and_(is_asked, pc.less_equal(written["rank"], k))))
            missing = [term for term in terms if term not in self._written_terms]
        if missing:
            tables.append(self._translator.ranked(missing, k, vectors))
        return pa.concat_tables(tables)

    def _most_frequent(self, count: int | None, k: int) -> pa.Table:
        """Ranks 1 to k of the first `count` source terms, or of all."""
        if self._is_written(count, k) and len(written := self._result.written(k)):
            return first_terms(written, count)
        is_listed = self.facts.covers(count) and self._written_terms
        terms = list(self._written_terms) if is_listed else self._translator.terms
        return self._ranked(terms[:count], k)

    def _known(self, *terms: str) -> str | None:
        """The first of these terms that the run has, in the spelling that it has."""
        for term in terms:
            for spelling in same_spellings(term, self.src, self.facts.lowercase):
                if spelling in self._written_terms or self._translator.holds(spelling):
                    return spelling
        return None

    @cached_property
    def _written(self) -> pa.Table:
        return self._result.written(self.facts.top_k)

    @cached_property
    def _written_terms(self) -> dict[str, None]:
        return dict.fromkeys(self._written["source"].unique().to_pylist())

    @cached_property
    def _translator(self) -> LookupTranslator:
        """Loading it takes far longer than reading the written table."""
        return self._result.translator()

    def _report_unknown(self, terms: Sequence[str]) -> None:
        for term in terms[:_UNKNOWN_NAMED]:
            if self._known(term):
                lack = "occurs in the text, but nothing there translates it"
                if self._translator.translator.bridges:
                    lack = f"is known, but no bridge language leads it on to {self.tgt}"
                LOG.warning(f"{shown(term)} {lack}")
                continue
            known = self._translator.terms
            near = process.extractOne(
                self.facts.key(term), known, scorer=OSA.normalized_similarity, score_cutoff=_SIMILAR
            )
            hint = ""
            if near:
                hint = f"; did you mean {shown(near[0])}?"
            elif len(term.split()) > 1:
                hint = "; try one word at a time"
            LOG.warning(f"{shown(term)} is not among the {len(known):,} {self.src} words{hint}")
        if len(terms) > _UNKNOWN_NAMED:
            LOG.warning(f"{len(terms) - _UNKNOWN_NAMED:,} more words are unknown")
