"""The shared space of one direction, which candidates and evidence are drawn from."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from distbli.align.projection import Alignment, Projection
from distbli.core.arrays import Floats, Ints, blocks, lengths, unit
from distbli.core.language import Language
from distbli.core.spelling import Spellings
from distbli.rank.retrieval import Retrieval
from distbli.search import csls, dinu
from distbli.search.neighbours import Indexed, nearest

_BLOCK_WORDS = 20_000
# CSLS favours words in sparse places, which lie further off than the nearest that `Cells` aim at.
_EFFORT = 3.0


@dataclass(frozen=True)
class Queries:
    """Source words to translate, each with its frequency rank, unit vector and hubness."""

    words: Sequence[str]
    rows: Ints
    vectors: Floats
    hubness: Floats
    encoded: "Queries | None" = None  # the same words in the encoder's space
    language: Language | None = None  # where they are words of its vocabulary

    @cached_property
    def spellings(self) -> Spellings:
        """What is compared of the words."""
        if self.language:
            return self.language.spellings.take(self.rows)
        return Spellings.of(self.words)

    def part(self, part: slice) -> "Queries":
        """These of the words."""
        return replace(
            self,
            words=self.words[part],
            rows=self.rows[part],
            vectors=self.vectors[part],
            hubness=self.hubness[part],
            encoded=self.encoded and self.encoded.part(part),
        )


class Side:
    """One language in the shared space: its unit `vectors`, and the `lengths` that they had."""

    def __init__(self, language: Language, projection: Projection) -> None:
        self.language, self.projection, self.words = language, projection, language.words
        width = (language.vectors if projection.matrix is None else projection.matrix).shape[1]
        # All are mapped in fixed blocks, so that a word has the same bits whoever asks for it.
        self.vectors = np.empty((len(self.words), width), np.float32)
        for part in blocks(len(self.words), _BLOCK_WORDS):
            self.vectors[part] = projection.apply(self.words[part], language.vectors[part])
        self.lengths = lengths(self.vectors)
        self.vectors *= np.reciprocal(self.lengths)
        self._indexed: Indexed | None = None

    @property
    def searched(self) -> Floats | Indexed:
        """Its words as a search takes them: through their index, where the map has one."""
        if (cells := self.projection.cells) is None:
            return self.vectors
        if not self._indexed or not np.array_equal(self._indexed.cells.homes, cells.homes):
            self._indexed = Indexed(self.vectors, cells, _EFFORT)
        return self._indexed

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
        side.projection = projection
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

    def top(self, count: int | None) -> Queries:
        """The `count` most frequent source words, or all."""
        side = self.source
        rows = np.arange(len(side.words), dtype=np.int32)
        encoded = self.encoder.top(None) if self.encoder else None
        every = Queries(
            side.words, rows, side.vectors, side.projection.hubness, encoded, side.language
        )
        return every.part(slice(count))

    def known(self, rows: Sequence[int] | np.ndarray) -> Queries:
        """The source words at these rows."""
        rows, side = np.asarray(rows, np.int32), self.source
        words = [side.words[row] for row in rows]
        encoded = self.encoder.known(rows) if self.encoder else None
        hubness = side.projection.hubness[rows]
        return Queries(words, rows, side.vectors[rows], hubness, encoded, side.language)

    def unseen(
        self, words: Sequence[str], vectors: Floats, encoded: Queries | None = None
    ) -> Queries:
        """Words beyond the vocabulary, from their unmapped vectors. They count as the rarest.

        With an encoder, `encoded` is the same words as `unseen` ones of its space.
        """
        mapped = unit(self.source.projection.apply(words, vectors.astype(np.float32)))
        near = nearest(mapped, self.target.vectors, csls.NEIGHBOURS, backend="exact").forward
        rows = np.full(len(words), len(self.source.words), np.int32)
        return Queries(words, rows, mapped, csls.hubness(near), encoded)

    @cached_property
    def reference_cosines(self) -> Floats:
        """What `retrieve=dinu` needs of each target."""
        references = self.source.vectors[dinu.reference_rows(len(self.source.words))]
        return dinu.reference_cosines(references, self.target.vectors)
