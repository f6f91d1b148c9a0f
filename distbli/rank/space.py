"""The shared space of one direction, which candidates and evidence are drawn from."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from distbli.align.projection import Alignment, Projection
from distbli.core.arrays import Floats, Ints, blocks, lengths, unit
from distbli.core.language import Language
from distbli.core.lazy import Lazy
from distbli.core.spelling import Spellings
from distbli.rank.retrieval import Retrieval
from distbli.search import csls, dinu
from distbli.search.neighbours import Indexed, nearest

if TYPE_CHECKING:
    from distbli.search.cells import Index

_BLOCK_WORDS = 20_000
# CSLS favours words in sparse places, which lie further off than the nearest that `Cells` aim at.
# Half as many visits again add under 0.1 to P@1, and change no entry that has a fair confidence.
_EFFORT = 2.0


@dataclass(frozen=True)
class Queries:
    """Source words to translate, each with its frequency rank, hubness and unit vector."""

    words: Sequence[str]
    rows: Ints
    hubness: Floats
    encoded: "Queries | None" = None  # the same words in the encoder's space
    side: "Side | None" = None  # where they are words of its vocabulary
    unseen_vectors: Floats | None = None  # where they are not

    @cached_property
    def vectors(self) -> Floats:
        """The words in the shared space."""
        if self.side:
            return self.side.vectors[self.rows]
        assert self.unseen_vectors is not None
        return self.unseen_vectors

    @cached_property
    def spellings(self) -> Spellings:
        """What is compared of the words."""
        if self.side:
            return self.side.language.spellings.take(self.rows)
        return Spellings.of(self.words)

    def part(self, part: slice) -> "Queries":
        """These of the words."""
        return replace(
            self,
            words=self.words[part],
            rows=self.rows[part],
            hubness=self.hubness[part],
            encoded=self.encoded and self.encoded.part(part),
            unseen_vectors=None if self.side else self.vectors[part],
        )


class Side:
    """One language in the shared space. Its words are mapped when a vector is first asked for."""

    def __init__(self, language: Language, projection: Projection) -> None:
        self.language, self.projection, self.words = language, projection, language.words
        # Both are shared with the sides `under` other projections.
        self._mapped: Lazy[tuple[Floats, Floats]] = Lazy()
        self._index: Lazy[Index] = Lazy()

    @property
    def vectors(self) -> Floats:
        """Its words as unit vectors."""
        return self._mapped.get(self._map)[0]

    @property
    def lengths(self) -> Floats:
        """The lengths that those had, as a column."""
        return self._mapped.get(self._map)[1]

    def _map(self) -> tuple[Floats, Floats]:
        given, matrix = self.language.vectors, self.projection.matrix
        vectors = np.empty((len(given), (given if matrix is None else matrix).shape[1]), np.float32)
        # All are mapped in fixed blocks, so that a word has the same bits whoever asks for it.
        for part in blocks(len(given), _BLOCK_WORDS):
            vectors[part] = self.projection.apply(self.words[part], given[part])
        mapped_lengths = lengths(vectors)
        vectors *= np.reciprocal(mapped_lengths)
        return vectors, mapped_lengths

    @property
    def searched(self) -> Floats | Indexed:
        """Its words as a search takes them: through their index, where the map has one."""
        if (cells := self.projection.cells) is None:
            return self.vectors
        return Indexed(self.vectors, cells, _EFFORT, self._index)

    def under(self, language: Language, projection: Projection) -> "Side | None":
        """This side with another projection, if that puts the same words in the same places."""
        old, new = self.projection.preparation, projection.preparation
        is_same = (
            language is self.language
            and old.scaling == new.scaling
            and (old.alphabet, old.letter_weight) == (new.alphabet, new.letter_weight)
        )
        if not is_same or not np.array_equal(self.projection.matrix, projection.matrix):  # type: ignore[arg-type]
            return None
        side = copy(self)
        side.projection, was, now = projection, self.projection.cells, projection.cells
        if was and not (now and np.array_equal(was.homes, now.homes)):
            side._index = Lazy()
        return side


@dataclass(frozen=True)
class Space:
    """Two languages in one space, seen from the source, with the settings that rank in it."""

    source: Side
    target: Side
    alignment: Alignment
    settings: Retrieval
    encoder: "Space | None" = None  # the same words as a multilingual encoder sees them
    memo: dict[str, Any] = field(default_factory=dict, init=False)  # for the evidence

    @classmethod
    def of(
        cls, source: Language, target: Language, alignment: Alignment, settings: Retrieval
    ) -> "Space":
        """Map both languages as the alignment says."""
        return cls(
            Side(source, alignment.source), Side(target, alignment.target), alignment, settings
        )

    def reversed(self) -> "Space":
        """The same space, seen from the target."""
        if "reversed" not in self.memo:  # kept, with what the evidence works out in it
            self.memo["reversed"] = replace(
                self,
                source=self.target,
                target=self.source,
                alignment=self.alignment.reversed(),
                encoder=self.encoder and self.encoder.reversed(),
            )
        return self.memo["reversed"]

    @cached_property
    def by_csls(self) -> "Space":
        """The same space, with CSLS as its retrieval."""
        return replace(self, settings=replace(self.settings, retrieve="csls"))

    def top(self, count: int | None) -> Queries:
        """The `count` most frequent source words, or all."""
        side = self.source
        rows = np.arange(len(side.words), dtype=np.int32)
        encoded = self.encoder.top(None) if self.encoder else None
        return Queries(side.words, rows, side.projection.hubness, encoded, side).part(slice(count))

    def known(self, rows: Sequence[int] | np.ndarray) -> Queries:
        """The source words at these rows."""
        rows, side = np.asarray(rows, np.int32), self.source
        words = side.language.word_array[rows].tolist()
        encoded = self.encoder.known(rows) if self.encoder else None
        return Queries(words, rows, side.projection.hubness[rows], encoded, side)

    def unseen(
        self, words: Sequence[str], vectors: Floats, encoded: Queries | None = None
    ) -> Queries:
        """Words beyond the vocabulary, from their unmapped vectors. They count as the rarest.

        With an encoder, `encoded` is the same words as `unseen` ones of its space.
        """
        mapped = unit(self.source.projection.apply(words, vectors.astype(np.float32)))
        near = nearest(mapped, self.target.vectors, csls.NEIGHBOURS, backend="exact").forward
        rows = np.full(len(words), len(self.source.words), np.int32)
        return Queries(words, rows, csls.hubness(near), encoded, unseen_vectors=mapped)

    @cached_property
    def reference_cosines(self) -> Floats:
        """What `retrieve=dinu` needs of each target."""
        references = self.source.vectors[dinu.reference_rows(len(self.source.words))]
        return dinu.reference_cosines(references, self.target.vectors)
