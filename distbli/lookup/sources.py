"""What ranks a direction's terms where no written row answers: its map, and any encoder."""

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
from distbli.execution.encoders import as_stored
from distbli.lookup.choices import ENCODER
from distbli.lookup.given import MoreVectors, Vectors
from distbli.lookup.unseen import WholeTable
from distbli.pipeline.spaces import translator_of
from distbli.pipeline.stored import read_space
from distbli.rank import plug_ins, weights
from distbli.rank.space import Side, Space
from distbli.rank.translator import Translator
from distbli.store.dictionaries import as_table
from distbli.store.folder import RunFolder
from distbli.store.results import Row, provenance_of


@dataclass(frozen=True)
class Sources:
    """Terms in, ranked target terms out. Terms are normalised as the run stores them."""

    space: Space
    tables: tuple[WholeTable, WholeTable]  # of the source and the target, for rarer words
    model: str | None = None  # the encoder, at the revision that encoded the vocabularies
    caution: str | None = None  # said before the first ranking

    @classmethod
    def stored(
        cls, folder: RunFolder, row: Row, tables: tuple[WholeTable, WholeTable], caution: str | None
    ) -> "Sources":
        """The sources of a run's result."""
        space, revision = read_space(folder, row), provenance_of(row).ranker.get("model")
        model = space.settings.encoder and as_stored(space.settings.encoder, revision)
        return cls(space, tables, model, caution)

    @property
    def terms(self) -> Sequence[str]:
        """The source terms that belong in a dictionary, the most frequent first."""
        return self.space.source.words

    def knows(self, term: str) -> bool:
        """Whether a term is among the `terms`."""
        return term in self.space.source.language.rows

    def reversed(self) -> "Sources":
        """The same sources, from the target language to the source language."""
        return replace(self, space=self.space.reversed(), tables=self.tables[::-1])

    def ranked(self, terms: Sequence[str], k: int, vectors: MoreVectors = None) -> pa.Table:
        """The `RANKED` rows of these distinct terms: up to k each, and none for an unknown one."""
        translator = self._translator
        assert translator.map
        unseen = self._unseen([term for term in terms if not self.knows(term)], vectors)
        translator = replace(translator, map=replace(translator.map, unseen=unseen))
        ranking = translator.translate(terms, k)
        if (ranking.origins == ENCODER).any():
            warn([weights.caveat("encoder_alone", self.space.settings.encoder or "")])
        return as_table(ranking)

    def scores(self, gold: list[tuple[str, str]], direction: Direction) -> Scores:
        """The scores against these pairs, computed as a run's are."""
        from distbli.pipeline.score import predictions

        source, target = self.space.source.language.rows, self.space.target.language.rows
        gold = right_way_round(gold, source, target, direction, "gold")
        return summarise(predictions(self._translator, gold))

    def shared_vectors(self) -> tuple[Vectors, Vectors]:
        """The source's and the target's words with their vectors in the pair's shared space."""

        def mapped(side: Side) -> Vectors:
            lengths = side.lengths if self.space.settings.retrieve == "dot" else 1
            return Vectors(list(side.words), side.vectors * lengths)

        return mapped(self.space.source), mapped(self.space.target)

    @cached_property
    def _translator(self) -> Translator:
        warn([self.caution])
        return translator_of(self.space, self.model)

    def _unseen(self, terms: list[str], vectors: MoreVectors) -> dict[str, np.ndarray]:
        """The vectors of words beyond the vocabulary, from `vectors` or else the whole table."""
        table = self.tables[0] if vectors is None else replace(self.tables[0], vectors=vectors)
        # Subwords would compose a vector for a whole sentence, and a translation of it.
        words = [term for term in terms if term and " " not in term and "\t" not in term]
        if not words:
            return {}
        try:
            if found := table.find(words, self.space.source.language):
                plug_ins.digests(self.space.settings)  # a missing one must not cost the other words
            return found
        except (InputError, ConfigError) as error:
            if vectors is not None:
                raise
            LOG.warning(f"rarer words were not looked up: {error}")
            return {}
