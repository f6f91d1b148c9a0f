"""A map of two tables of word vectors, as a source."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from distbli.core.arrays import Floats, Neighbours
from distbli.core.words import known_spelling
from distbli.rank import weights
from distbli.rank.candidates import Candidates
from distbli.rank.shortlists import ranked_both_ways
from distbli.rank.sources.encoder import Encode
from distbli.rank.sources.in_space import candidates_in
from distbli.rank.space import Queries, Space
from distbli.search.neighbours import Backend


class Searched(NamedTuple):
    """Shortlists that are at hand: of the source words from `first_row` on, and of all targets."""

    forward: Neighbours
    backward: Neighbours
    first_row: int = 0


@dataclass(frozen=True)
class MapSource:
    """Answers the words of its vocabulary, and the `unseen` ones whose vectors it is given."""

    space: Space
    backend: Backend = "symmetric"
    trust: float = 1.0
    searched: Searched | None = None
    unseen: Mapping[str, Floats] = field(default_factory=dict)
    encode: Encode | None = None  # for the unseen words, where the space has an encoder

    @property
    def vocabulary(self) -> Sequence[str]:
        """See `Source`."""
        return self.space.source.words

    def spelling_of(self, term: str) -> str | None:
        """See `Source`."""
        known = self.space.source.language.rows
        spelling = known_spelling(term, known)
        return spelling if spelling in known else None

    def candidates(self, terms: Sequence[str], k: int) -> Iterator[Candidates]:
        """See `Source`."""
        known = self.space.source.language.rows
        if rows := [known[term] for term in terms if term in known]:
            yield from self._of_vocabulary(np.array(rows, np.int32), k)
        if words := [term for term in terms if term in self.unseen]:
            yield from self._candidates(self._unseen_queries(words), k, "unseen")

    def reversed(self) -> "MapSource":
        """See `Source`."""
        searched = self.searched and Searched(self.searched.backward, self.searched.forward)
        return replace(self, space=self.space.reversed(), searched=searched, unseen={})

    def searched_in_full(self, k: int) -> "MapSource":
        """With the shortlists of both whole vocabularies, where one search can give them all."""
        found = ranked_both_ways(self.space, k)
        return replace(self, searched=found and Searched(found.forward, found.backward))

    def _of_vocabulary(self, rows: np.ndarray, k: int) -> Iterator[Candidates]:
        shortlists = back = None
        if searched := self.searched:
            shortlists, back = searched.forward.part(rows - searched.first_row), searched.backward
        return self._candidates(self.space.known(rows), k, "vocabulary", shortlists, back)

    def _unseen_queries(self, words: list[str]) -> Queries:
        encoder, encode = self.space.encoder, self.encode
        encoded = encoder.unseen(words, encode(words)) if encoder and encode else None
        return self.space.unseen(words, np.stack([self.unseen[word] for word in words]), encoded)

    def _candidates(
        self,
        queries: Queries,
        k: int,
        origin: str,
        shortlists: Neighbours | None = None,
        back: Neighbours | None = None,
    ) -> Iterator[Candidates]:
        words = min(len(self.space.source.words), len(self.space.target.words))
        return candidates_in(
            self.space,
            queries,
            k,
            origin=origin,
            weights=[weights.load(name) for name in weights.names(self.space.settings, words)],
            backend=self.backend,
            trust=self.trust,
            shortlists=shortlists,
            back=back,
        )
