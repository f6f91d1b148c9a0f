"""A language as the stages see it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from distbli.core.arrays import Floats, Pairs, Texts, lengths, make_unit, unit
from distbli.core.errors import InputError
from distbli.core.spelling import Spellings, rows_of

MIN_WORDS = 20


def require_enough_words(name: str, words: list[str]) -> None:
    """Refuse the language `name` if it has too few words to be aligned."""
    if len(words) < MIN_WORDS:
        raise InputError(f"{name} has {len(words)} words, and {MIN_WORDS} are the least to align")


@dataclass(frozen=True)
class Language:
    """Words, most frequent first, and their vectors as the user gave them."""

    words: list[str]
    vectors: Floats
    centre: Floats  # the mean of the unit vectors

    @classmethod
    def of(cls, words: list[str], vectors: Floats) -> "Language":
        """A language of these words and (words, dimensions) vectors, with its centre worked out."""
        weights = 1 / lengths(vectors)[:, 0].astype(np.float64)
        centre = np.einsum("i,ij->j", weights, vectors) / len(words)
        return cls(words, vectors, centre.astype(np.float32))

    def normalised(self, rows: slice | np.ndarray) -> Floats:
        """These rows scaled to length 1, centred on the whole language, and scaled again."""
        scaled = unit(self.vectors[rows])
        scaled -= self.centre
        return make_unit(scaled)

    def top(self, count: int) -> Floats:
        """The `normalised` vectors of the `count` most frequent words."""
        return self.normalised(slice(count))

    def namesakes_in(self, other: "Language") -> Pairs:
        """The rows of the words that both languages hold."""
        rows = rows_of(self.words, other.rows)
        return Pairs.of(np.flatnonzero(rows >= 0), rows[rows >= 0])

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each word's row."""
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def word_array(self) -> Texts:
        """The words, to be indexed by arrays of rows."""
        return np.array(self.words, object)

    @cached_property
    def spellings(self) -> Spellings:
        """What is compared of its words. It is worked out once for all the language's pairs."""
        return Spellings.of(self.words)
