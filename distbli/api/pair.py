"""One direction of an alignment, to translate with and to score."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from distbli.api.directions import Facts, Filter, MappedPair, StoredPair
from distbli.api.tables import LOG, PairsLike, Vectors, VectorsLike, as_words, warn, word_pairs
from distbli.api.unseen import FileFinder, Finder, TableFinder, find_unseen
from distbli.core.errors import ConfigError, InputError
from distbli.core.words import APOSTROPHES, known_spelling, normalise_word
from distbli.evaluation.measures import LOW_COVERAGE, Scores
from distbli.evaluation.scores import summarise
from distbli.formats.encoder_models import encode
from distbli.formats.locations import Location
from distbli.formats.notes import shown
from distbli.formats.vectors.word_marks import without_tag
from distbli.rank import plug_ins, weights
from distbli.rank.ranker import translate
from distbli.rank.space import Queries, Space
from distbli.store.dictionaries import as_table

_UNKNOWN_NAMED = 20
_SIMILAR = 0.7

Origin = Literal["vocabulary", "unseen", "encoder", "glossary"]


class Translation(NamedTuple):
    """One translation of one word."""

    source: str  # as it was asked for
    target: str
    rank: int  # from 1
    score: float  # None for an approved one, whose origin is "glossary"
    confidence: float  # the estimated chance that it is right
    origin: Origin  # "unseen": beyond the aligned vocabulary; "encoder": without any word vector


@dataclass(frozen=True)
class MemoryPair(MappedPair):
    """A direction that `align_vectors` learned."""

    facts: Facts
    loaded: Space
    tables: tuple[VectorsLike, VectorsLike]  # the caller's, for words beyond the vocabulary

    def space(self) -> Space:
        return self.loaded

    def reversed(self) -> "MemoryPair":
        return MemoryPair(self.facts.reversed(), self.loaded.reversed(), self.tables[::-1])


class Pair:
    """A direction from `src` to `tgt`, as `align_vectors` and `Run.pair` return it."""

    def __init__(self, mapped: MemoryPair | StoredPair) -> None:
        self._mapped, self._facts = mapped, mapped.facts

    def __repr__(self) -> str:
        status = "aligned" if self.aligned else "unaligned"
        return f"<Pair {self._facts.name}: {status}, signal {self.signal:.2f}>"

    @property
    def src(self) -> str:
        """The source language."""
        return self._facts.src

    @property
    def tgt(self) -> str:
        """The target language."""
        return self._facts.tgt

    @property
    def aligned(self) -> bool:
        """The verdict, reached without gold. An unaligned pair's translations are not usable."""
        return self._facts.aligned

    @property
    def signal(self) -> float:
        """The strength of the evidence behind the verdict."""
        return self._facts.signal

    def reversed(self) -> "Pair":
        """The same map, from `tgt` to `src`."""
        return Pair(self._mapped.reversed())

    def translate(
        self,
        words: str | Iterable[str],
        top_k: int = 5,
        *,
        vectors: Location | VectorsLike | None = None,
    ) -> list[Translation]:
        """The `top_k` translations of each word, in order. An unknown word has none, and a warning.

        Words beyond the vocabulary are sought in the vectors that were aligned, or in `vectors`,
        which is another copy of those: a fastText model composes any word from its subwords.
        A run with `method.encoder` translates phrases and all other words through its encoder.
        """
        Filter(top_k)
        asked = as_words(words)
        keys = list(map(self._key, asked))
        found = self._look_up(list(dict.fromkeys(keys)), top_k, vectors)
        return [
            one if word == key else one._replace(source=word)
            for word, key in zip(asked, keys, strict=True)
            for one in found.get(key, ())
        ]

    def dictionary(
        self,
        top_k: int | None = None,
        *,
        max_words: int | None = None,
        min_confidence: float = 0.0,
        mutual: bool = False,
    ) -> pa.Table:
        """Columns source, target, rank, score and confidence, the most frequent word first.

        `mutual` keeps the pairs in which each word is among the other's `top_k`.
        """
        return self._mapped.dictionary(Filter(top_k, max_words, min_confidence, mutual))

    def evaluate(self, gold: PairsLike) -> Scores:
        """Scores against word pairs, a dict or a dictionary file, computed as a run's are."""
        from distbli.pipeline.score import predictions

        facts, direction = self._facts, (self.src, self.tgt)
        pairs = word_pairs(gold, "gold", direction, facts.lowercase, facts.by_language)
        scores = summarise(predictions(self._space, pairs))
        if (scores.coverage or 0) < LOW_COVERAGE:
            LOG.warning(f"few gold words have vectors: does it run from {self.src} to {self.tgt}?")
        return scores

    def vectors(self) -> tuple[Vectors, Vectors]:
        """The source's and the target's vectors in their shared space."""
        source, target = self._mapped.shared_space()
        return Vectors(*source), Vectors(*target)

    @cached_property
    def _space(self) -> Space:
        return self._mapped.space_to_rank()

    @cached_property
    def _written(self) -> pa.Table | None:
        return self._mapped.written(self._facts.top_k)

    def _key(self, word: str) -> str:
        """A word as the vocabulary has it. That is loaded only for one that has other spellings."""
        facts = self._facts
        keys = [facts.key(word), normalise_word(word, facts.lowercase, facts.src)]
        # A table in memory may have been read as Turkish, under another name than it now has.
        if isinstance(self._mapped, MemoryPair):
            keys.append(normalise_word(word, facts.lowercase, "tr"))
        keys.append(facts.key(without_tag(word) or word))
        if len(set(keys)) == 1 and not any(mark in word for mark in APOSTROPHES):
            return keys[0]
        known = self._space.source.language.rows
        return next((one for key in keys if (one := known_spelling(key, known)) in known), keys[0])

    def _look_up(
        self, words: list[str], k: int, vectors: Location | VectorsLike | None
    ) -> dict[str, list[Translation]]:
        """From the written dictionary, which is quickest, and only for the rest from the map."""
        found: dict[str, list[Translation]] = defaultdict(list)

        def add(table: pa.Table, origin: Origin) -> None:
            columns = table.filter(pc.less_equal(table["rank"], k)).to_pydict().values()
            for source, target, rank, score, confidence in zip(*columns, strict=True):
                found[source].append(Translation(source, target, rank, score, confidence, origin))

        def through(space: Space, queries: Queries, origin: Origin) -> None:
            best = translate(space, queries, k, "exact")
            add(as_table(queries.words, self._space.target.words, *best), origin)

        if k <= self._facts.top_k and (written := self._written) is not None:
            add(
                written.filter(pc.is_in(written["source"], pa.array(words, pa.string()))),
                "vocabulary",
            )
        if not (words := [word for word in words if word not in found]):
            return found
        space, known = self._space, self._space.source.language.rows
        if rows := [known[word] for word in words if word in known]:
            through(space, space.known(rows), "vocabulary")
        unseen, note = self._unseen([word for word in words if word not in found], vectors)
        if unseen:
            given = np.stack(list(unseen.values()))
            through(space, space.unseen(list(unseen), given, self._encoded(list(unseen))), "unseen")
        others = [word for word in words if word not in found and word.strip()]
        if space.encoder and (encoded := self._encoded(others)):
            warn(filter(None, [weights.caveat("encoder_alone", space.settings.encoder or "")]))
            through(space.encoder, encoded, "encoder")
        self._report_unknown([word for word in words if word not in found], note)
        return found

    def _encoded(self, words: list[str]) -> Queries | None:
        """The words in the encoder's space, where the run has one."""
        encoder, model = self._space.encoder, self._space.settings.encoder
        return encoder.unseen(words, encode(model, words)) if encoder and model and words else None

    def _unseen(
        self, words: list[str], vectors: Location | VectorsLike | None
    ) -> tuple[dict[str, np.ndarray], str]:
        """Their vectors, and where they were sought or why they were not."""
        # Subwords would compose a vector for a whole sentence, and a translation of it.
        words = [word for word in words if word and " " not in word and "\t" not in word]
        if not words or (finder := self._finder(vectors)) is None:
            return {}, ""
        try:
            if found := find_unseen(finder, words, self._space.source.language):
                plug_ins.digests(
                    self._space.settings
                )  # a missing one must not cost the other words
            return found, f", nor in {finder.name}"
        except (InputError, ConfigError) as error:
            if vectors is not None:
                raise
            LOG.warning(f"rarer words were not looked up: {error}")
            return {}, ""

    def _finder(self, vectors: Location | VectorsLike | None) -> Finder | None:
        mapped, lowercase, rules = self._mapped, self._facts.lowercase, self._facts.rules[0]
        file, encoding = mapped.source_file() if isinstance(mapped, StoredPair) else (None, "utf-8")
        if isinstance(vectors, str | os.PathLike):
            return FileFinder(vectors, lowercase, encoding, language=rules or None)
        if vectors is not None:
            return TableFinder(vectors, lowercase, rules)
        if isinstance(mapped, MemoryPair):
            return TableFinder(mapped.tables[0], lowercase, rules)
        return FileFinder(file, lowercase, encoding, False, rules or None) if file else None

    def _report_unknown(self, words: Sequence[str], note: str) -> None:
        known = self._space.source.words
        for word in words[:_UNKNOWN_NAMED]:
            near = process.extractOne(
                word, known, scorer=OSA.normalized_similarity, score_cutoff=_SIMILAR
            )
            hint = f"; did you mean {shown(near[0])}?" if near else ""
            if not near and len(word.split()) > 1:
                hint = "; give one word at a time"
            LOG.warning(
                f"{shown(word)} is not among the {len(known):,} {self.src} words{note}{hint}"
            )
        if len(words) > _UNKNOWN_NAMED:
            LOG.warning(f"{len(words) - _UNKNOWN_NAMED:,} more words are unknown")
