"""The edit distance of each word to its few candidates, by Myers' bit-parallel algorithm.

A word's table of letters is set up once for all its candidates, and no Python string is read.
That makes it several times as fast as `spelling.similarity`, which gives the same numbers.
"""

from typing import TYPE_CHECKING

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.core.kernels import loop_kernel

if TYPE_CHECKING:
    from distbli.core.spelling import Spellings

_ASCII = 128


def similarities(words: "Spellings", others: "Spellings", rows: Ints) -> Floats:
    """1 − edit distance / longer length of words[i] and others[rows[i, j]], shaped like `rows`."""
    distances = np.empty(rows.shape, np.int32)
    lengths = others.lengths[rows]
    _fill_distances(
        (words.letters, words.starts, words.lengths),
        (others.letters, others.starts[rows].ravel(), lengths.ravel()),
        np.zeros(_ASCII, np.uint64),
        distances,
    )
    longer = np.maximum(lengths, np.maximum(words.lengths, 1)[:, None])
    return (1 - distances / longer).astype(np.float32)


_Words = tuple[np.ndarray, Ints, Ints]  # letters, starts, lengths


@loop_kernel()
def _fill_distances(words: _Words, others: _Words, places: np.ndarray, distances: Ints) -> None:
    """Bit i of `places[letter]` says that a word has the letter at i, so 64 letters are the most.

    `rises` and `falls` mark where a column of the usual table differs from the cell above.
    """
    letters, starts, lengths = words
    other_letters, other_starts, other_lengths = others
    one, count = np.uint64(1), distances.shape[1]
    for word in range(len(starts)):
        start, length = starts[word], lengths[word]
        for at in range(length):
            if letters[start + at] < _ASCII:
                places[letters[start + at]] |= one << np.uint64(at)
        last = np.uint64(length - 1)
        for column in range(count):
            other_start = other_starts[word * count + column]
            other_length = other_lengths[word * count + column]
            rises, falls, distance = ~np.uint64(0), np.uint64(0), np.int64(length)
            for other_at in range(other_start, other_start + other_length):
                letter, equal = other_letters[other_at], np.uint64(0)
                if letter < _ASCII:
                    equal = places[letter]
                else:
                    for at in range(length):
                        equal |= np.uint64(letters[start + at] == letter) << np.uint64(at)
                diagonal = (((equal & rises) + rises) ^ rises) | equal | falls
                gains, losses = falls | ~(diagonal | rises), diagonal & rises
                distance += np.int64((gains >> last) & one) - np.int64((losses >> last) & one)
                gains, losses = (gains << one) | one, losses << one
                rises, falls = losses | ~(diagonal | gains), gains & diagonal
            distances[word, column] = distance if length else other_length
        for at in range(length):
            if letters[start + at] < _ASCII:
                places[letters[start + at]] = 0
