"""How alike two words are spelt, across scripts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from distbli.core.arrays import Floats, Ints, Texts

_COMPARED_LETTERS = 64  # the bits of a machine word, in which `edit_distance` works


@dataclass(frozen=True)
class Spellings:
    """What is compared of some words, as arrays with one entry for each."""

    romanised: Texts
    letters: np.ndarray  # the code points of all romanised words in a row
    starts: Ints  # where each begins among those
    lengths: Ints
    stems: np.ndarray  # its first four bytes, as one number
    is_letterless: np.ndarray  # true for numerals and punctuation

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spellings":
        """The spellings of these words."""
        romanised = romanise(words)
        lengths = np.fromiter(map(len, romanised), np.int32, len(words))
        return cls(
            romanised,
            letters=np.frombuffer("".join(romanised).encode("utf-32-le"), np.uint32),
            starts=np.cumsum(lengths, dtype=np.int32) - lengths,
            lengths=lengths,
            stems=np.array(list(map(str.encode, romanised)), "S4").view(np.uint32),
            is_letterless=np.array([not any(map(str.isalpha, word)) for word in words], bool),
        )

    def take(self, rows: slice | np.ndarray) -> "Spellings":
        """Those of the words at these rows."""
        return Spellings(
            self.romanised[rows],
            self.letters,
            starts=self.starts[rows],
            lengths=self.lengths[rows],
            stems=self.stems[rows],
            is_letterless=self.is_letterless[rows],
        )


def romanise(words: Sequence[str]) -> np.ndarray:
    """An object array of the words in lower-case ASCII; one without such a form stays itself."""
    plain = ((word if word.isascii() else anyascii(word)).lower() or word for word in words)
    return np.array([word[:_COMPARED_LETTERS] for word in plain], dtype=object)


def similarity(left: np.ndarray, right: np.ndarray) -> Floats:
    """1 − Levenshtein distance / longer length, for two arrays of words that broadcast."""
    left, right = np.broadcast_arrays(left, right)
    scorer = Levenshtein.normalized_similarity
    scores = cpdist(left.ravel().tolist(), right.ravel().tolist(), scorer=scorer, dtype=np.float32)
    return scores.reshape(left.shape)


def rows_of(words: Sequence[str], rows: Mapping[str, int]) -> Ints:
    """Each word's entry in `rows`, or -1."""
    return np.fromiter(map(rows.get, words, repeat(-1)), np.int32, len(words))
