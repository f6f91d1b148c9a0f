"""Words that are akin: forms of one word, and words of two languages that sound alike."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distbli.core.kernels import loop_kernel
from distbli.core.spelling import romanise
from distbli.text.chunks import numbering

# Consonants that loans and transliterations confuse. Vowels are dropped, as many scripts drop them.
_SOUNDS = str.maketrans("cqxgzjbvdm", "kkkksspftn", "aeiouyhw '`-")
_SOFT_C, _REPEATS = re.compile("c(?=[eiy])|t(?=io)"), re.compile(r"([a-z])\1+")


class Spellings(NamedTuple):
    """Object arrays of words in lower-case ASCII, and of their consonants alone."""

    letters: np.ndarray
    sounds: np.ndarray

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spellings":
        """`Photosynthèse` has the letters `photosynthese` and the sounds `ftsnts`."""
        letters = romanise(words)
        together = _SOFT_C.sub("s", "\n".join(word.replace("\n", "") for word in letters))
        sounds = _REPEATS.sub(r"\1", together.replace("ph", "f").translate(_SOUNDS))
        return cls(letters, np.array(sounds.split("\n")[: len(words)], object))


def stem_groups(letters: np.ndarray, size: int) -> list[np.ndarray]:
    """Two numberings of romanised words: by their first `size` letters, and by their last ones.

    A language that adds suffixes has a word's forms together in the first, and one that adds
    prefixes in the second. With a size of 0, and for numbers, each word stands alone.
    """
    groups = []
    for part in (slice(size), slice(-size - 1, None)):
        numbers = numbering()
        stems = (word[part] if size and not word[0].isdigit() else word for word in letters)
        groups.append(np.array([numbers[stem] for stem in stems], np.int32))
    return groups


def pooled(
    row_offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    rows_by_group: np.ndarray,
    row_groups: np.ndarray,
    column_groups: np.ndarray,
) -> np.ndarray:
    """For each entry of a table of sparse rows, the sum of all entries in the same two groups."""
    sums, totals = np.empty(len(counts), np.float32), np.zeros(len(column_groups), np.float32)
    _pool(row_offsets, columns, counts, rows_by_group, row_groups, column_groups, totals, sums)
    return sums


@loop_kernel()
def _pool(
    row_offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    rows_by_group: np.ndarray,
    row_groups: np.ndarray,
    column_groups: np.ndarray,
    totals: np.ndarray,
    sums: np.ndarray,
) -> None:
    first = 0
    for last in range(1, len(rows_by_group) + 1):
        group = row_groups[rows_by_group[first]]
        if last < len(rows_by_group) and row_groups[rows_by_group[last]] == group:
            continue
        for row in rows_by_group[first:last]:
            for at in range(row_offsets[row], row_offsets[row + 1]):
                totals[column_groups[columns[at]]] += counts[at]
        for row in rows_by_group[first:last]:
            for at in range(row_offsets[row], row_offsets[row + 1]):
                sums[at] = totals[column_groups[columns[at]]]
        for row in rows_by_group[first:last]:
            for at in range(row_offsets[row], row_offsets[row + 1]):
                totals[column_groups[columns[at]]] = 0
        first = last


def letter_pair_bits(words: np.ndarray) -> np.ndarray:
    """For each word, 64 bits that stand for its pairs of letters. Alike words share many."""
    codes = np.frombuffer(("\0" + "\0".join(words) + "\0").encode("ascii", "replace"), np.uint8)
    pairs = codes[:-1].astype(np.uint64) << np.uint64(8) | codes[1:]
    bits = np.uint64(1) << (pairs * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(58))
    sizes = np.array([len(word) + 1 for word in words])
    return np.bitwise_or.reduceat(bits, np.cumsum(sizes) - sizes)
