"""The shared space of one direction, which candidates and evidence are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from distbli.align.projection import Alignment, Projection
from distbli.core.arrays import Floats, Ints, blocks, lengths, unit
from distbli.core.language import Language
from distbli.core.spelling import first_rows, romanise
from distbli.rank.retrieval import Retrieval
from distbli.search import csls, dinu
from distbli.search.neighbours import nearest

BLOCK_WORDS = 20_000


@dataclass(frozen=True)
class Queries:
    """Source words to translate, each with its frequency rank, unit vector and hubness."""

    words: Sequence[str]
    rows: Ints
    vectors: Floats
    hubness: Floats

    @cached_property
    def romanised(self) -> np.ndarray:
        """The words in lower-case ASCII, as an object array."""
        return romanise(self.words)

    def part(self, part: slice) -> "Queries":
        """These of the words."""
        return Queries(self.words[part], self.rows[part], self.vectors[part], self.hubness[part])


class Side:
    """One language in the shared space: its unit `vectors`, and the `lengths` that they had."""

    def __init__(self, language: Language, projection: Projection) -> None:
        self.language, self.projection, self.words = language, projection, language.words
        # All are mapped in fixed blocks, so that a word has the same bits whoever asks for it.
        self.vectors = np.empty((len(self.words), projection.matrix.shape[1]), np.float32)
        for part in blocks(len(self.words), BLOCK_WORDS):
            self.vectors[part] = projection.apply(self.words[part], language.vectors[part])
        self.lengths = lengths(self.vectors)
        self.vectors *= np.reciprocal(self.lengths)

    @cached_property
    def romanised_rows(self) -> dict[str, int]:
        """For each romanised spelling, the row of the most frequent word that has it."""
        return first_rows(self.language.romanised)


@dataclass(frozen=True)
class Space:
    """Two languages in one space, seen from the source, with the settings that rank in it."""

    source: Side
    target: Side
    alignment: Alignment
    settings: Retrieval

    @classmethod
    def of(
        cls, source: Language, target: Language, alignment: Alignment, settings: Retrieval
    ) -> "Space":
        """Map both languages as the alignment says."""
        sides = Side(source, alignment.source), Side(target, alignment.target)
        return cls(*sides, alignment, settings)

    def reversed(self) -> "Space":
        """The same space, seen from the target."""
        alignment = self.alignment.reversed()
        return replace(self, source=self.target, target=self.source, alignment=alignment)

    def top(self, count: int | None) -> Queries:
        """The `count` most frequent source words, or all."""
        side = self.source
        rows = np.arange(len(side.words), dtype=np.int32)
        return Queries(side.words, rows, side.vectors, side.projection.hubness).part(slice(count))

    def known(self, rows: Sequence[int] | np.ndarray) -> Queries:
        """The source words at these rows."""
        rows, side = np.asarray(rows, np.int32), self.source
        words = [side.words[row] for row in rows]
        return Queries(words, rows, side.vectors[rows], side.projection.hubness[rows])

    def unseen(self, words: Sequence[str], vectors: Floats) -> Queries:
        """Words beyond the vocabulary, from their unmapped vectors. They count as the rarest."""
        mapped = unit(self.source.projection.apply(words, vectors))
        near = nearest(mapped, self.target.vectors, csls.NEIGHBOURS, backend="exact").forward
        rows = np.full(len(words), len(self.source.words), np.int32)
        return Queries(words, rows, mapped, csls.hubness(near))

    @cached_property
    def reference_cosines(self) -> Floats:
        """What `retrieve=dinu` needs of each target."""
        references = self.source.vectors[dinu.reference_rows(len(self.source.words))]
        return dinu.reference_cosines(references, self.target.vectors)
