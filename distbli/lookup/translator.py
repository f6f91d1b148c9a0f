"""What ranks a direction's terms where no written row answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from distbli.core.directions import Direction
from distbli.core.errors import ConfigError, InputError
from distbli.core.messages import LOG, warn
from distbli.evaluation.measures import Scores
from distbli.evaluation.scores import summarise
from distbli.evaluation.sides import right_way_round
from distbli.lookup.choices import ENCODER
from distbli.lookup.given import MoreVectors, Vectors
from distbli.lookup.unseen import WholeTable
from distbli.rank import plug_ins, weights
from distbli.rank.space import Side, Space
from distbli.rank.translator import Translator
from distbli.store.dictionaries import as_table

NO_VECTORS = (
    "a pair from word links, or through a third language, has no vectors; method=lsa makes some "
    "from parallel text"
)


@dataclass(frozen=True)
class LookupTranslator:
    """A `Translator` that also finds words beyond the vocabulary. Terms are normalised."""

    translator: Translator
    tables: tuple[WholeTable, WholeTable]  # of the source and the target, for rarer words
    model: str | None = None  # the name of its encoder
    caution: str | None = None  # said before the first ranking

    @cached_property
    def terms(self) -> Sequence[str]:
        """The source terms that belong in a dictionary, the most frequent first."""
        return self.translator.vocabulary

    def holds(self, term: str) -> bool:
        """Whether the vectors, the text or the seeds hold a term in this spelling."""
        seeds = self.translator.seeds
        return self._has_source(term) or bool(seeds and term in seeds.translations)

    def _has_source(self, term: str) -> bool:
        return self.translator.spelling_of(term) == term

    def reversed(self) -> "LookupTranslator":
        """The same, from the target language to the source language."""
        return replace(self, translator=self.translator.reversed(), tables=self.tables[::-1])

    def ranked(self, terms: Sequence[str], k: int, vectors: MoreVectors = None) -> pa.Table:
        """The `RANKED` rows of these distinct terms: up to k each, and none for an unknown one."""
        translator = self._for_ranking
        if mapped := translator.map:
            unknown = [term for term in terms if not self._has_source(term)]
            unseen = self._unseen(mapped.space, unknown, vectors)
            translator = replace(translator, map=replace(mapped, unseen=unseen))
        ranking = translator.translate(terms, k)
        if self.model and (ranking.origins == ENCODER).any():
            warn([weights.caveat("encoder_alone", self.model)])
        return as_table(ranking)

    def scores(self, gold: list[tuple[str, str]], direction: Direction) -> Scores:
        """The scores against these pairs, computed as a run's are."""
        from distbli.pipeline.score import predictions

        source, target = set(self.terms), set(self.reversed().terms)
        gold = right_way_round(gold, source, target, direction, "gold")
        return summarise(predictions(self._for_ranking, gold))

    def shared_vectors(self) -> tuple[Vectors, Vectors]:
        """The source's and the target's words with their vectors in the pair's shared space."""
        if not self.translator.map:
            raise ConfigError(NO_VECTORS)
        space = self.translator.map.space

        def mapped(side: Side) -> Vectors:
            lengths = side.lengths if space.settings.retrieve == "dot" else 1
            return Vectors(list(side.words), side.vectors * lengths)

        return mapped(space.source), mapped(space.target)

    @cached_property
    def _for_ranking(self) -> Translator:
        warn([self.caution])
        return self.translator

    def _unseen(
        self, space: Space, terms: list[str], vectors: MoreVectors
    ) -> dict[str, np.ndarray]:
        """The vectors of words beyond the vocabulary, from `vectors` or else the whole table."""
        table = self.tables[0] if vectors is None else replace(self.tables[0], vectors=vectors)
        # Subwords would compose a vector for a whole sentence, and a translation of it.
        words = [term for term in terms if term and " " not in term and "\t" not in term]
        if not words:
            return {}
        try:
            if found := table.find(words, space.source.language):
                plug_ins.digests(space.settings)  # a missing one must not cost the other words
            return found
        except (InputError, ConfigError) as error:
            if vectors is not None:
                raise
            LOG.warning(f"rarer words were not looked up: {error}")
            return {}
