"""How alike two words are spelt, across scripts."""

from collections.abc import Sequence

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from distbli.core.arrays import Floats, Pairs

_COMPARED_LETTERS = 64  # bounds the edit distance's quadratic cost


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


def first_rows(words: Sequence[str] | np.ndarray) -> dict[str, int]:
    """For each distinct word of the list, the row where it first stands."""
    # From the end, so that an earlier row replaces a later one.
    return dict(zip(words[::-1], reversed(range(len(words))), strict=True))


def equal_words(source: Sequence[str], target: Sequence[str]) -> Pairs:
    """The rows of the words that both lists hold."""
    rows = first_rows(target)
    shared = [row for row, word in enumerate(source) if word in rows]
    return Pairs.of(shared, [rows[source[row]] for row in shared])
