"""Passes over a parallel text, one pair of lines at a time, that add up counts for word pairs.

A pair's key is its source word's number × 2³² + its target word's.
"""

from typing import NamedTuple

import numpy as np

from distbli.core.kernels import kernel
from distbli.text.pair_table import EMPTY, FULLEST, slot_of, table_of

LONGEST = 200  # tokens; longer lines are cut in proportion, as their cost is quadratic
ZONES = 16  # equal parts of a line, which stand for its tokens' places
_NEGLIGIBLE = 1e-6  # a link this unlikely is not worth a write to memory


class TextSide(NamedTuple):
    """One language's half of the pairs of lines."""

    ids: np.ndarray  # as in `EncodedCorpus`
    offsets: np.ndarray
    lines: np.ndarray
    numbers: np.ndarray  # int64: the number that each word has in keys
    unlinked: np.ndarray  # float32, by number: the weight of standing without a link


def meetings(source: TextSide, target: TextSide) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the word pairs that share a line, and their links if all were equally likely."""
    keys, counts, done = np.empty(0, np.int64), np.empty(0), 0
    while done < len(source.lines):
        # The kernel stops before a line that might not fit, and goes on in a larger table.
        table, slots = table_of(keys, max(len(keys), _cells(source, target, done), 2**18))
        sums = np.zeros(len(table))
        sums[slots] = counts
        room = int(FULLEST * len(table)) - len(keys)
        del keys, counts, slots
        done = _meet(source, target, done, table, sums, room)
        keys, counts = table[table != EMPTY], sums[table != EMPTY]
        del table, sums
    return keys, counts


def expected_links(
    source: TextSide, target: TextSide, keys: np.ndarray, chances: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How often each pair of `keys` is linked, and the links and token pairs of each two zones.

    `chances` is (pairs, 2): of the target word given the source word, and the reverse. `prior` is
    (ZONES, ZONES), and weighs a link by its source's and its target's place. Each direction is
    IBM model 1. A link counts with the product of its two posteriors (Liang, Taskar and Klein
    2006), so that a rare word cannot collect a whole line.
    """
    table, slots = table_of(keys, len(keys) // 3)
    weights = np.zeros((len(table), 2), np.float32)
    weights[slots] = chances
    sums, by_zones = np.zeros(len(table)), np.zeros((2, ZONES, ZONES))
    _link(source, target, prior, table, weights, sums, by_zones)
    return sums[slots], by_zones


@kernel()
def _length(side: TextSide, at: int) -> int:
    return side.offsets[side.lines[at] + 1] - side.offsets[side.lines[at]]


@kernel()
def _cells(source: TextSide, target: TextSide, at: int) -> int:
    """No fewer than the pairs of tokens in all pieces of a pair of lines."""
    return _length(source, at) * min(_length(target, at), LONGEST)


@kernel()
def _pieces(source: TextSide, target: TextSide, at: int) -> int:
    return (max(_length(source, at), _length(target, at)) + LONGEST - 1) // LONGEST


@kernel()
def _piece(side: TextSide, at: int, piece: int, pieces: int) -> tuple[np.ndarray, np.ndarray]:
    """The word numbers and the zones of one of a line's equal pieces."""
    length = _length(side, at)
    skipped = length * piece // pieces
    count = length * (piece + 1) // pieces - skipped
    numbers, zones = np.empty(count, np.int64), np.empty(count, np.int64)
    for i in range(count):
        numbers[i] = side.numbers[side.ids[side.offsets[side.lines[at]] + skipped + i]]
        zones[i] = int((i + 0.5) * ZONES / count)
    return numbers, zones


@kernel()
def _meet(
    source: TextSide, target: TextSide, done: int, table: np.ndarray, sums: np.ndarray, room: int
) -> int:
    for at in range(done, len(source.lines)):
        if _cells(source, target, at) > room:
            return at
        pieces = _pieces(source, target, at)
        for piece in range(pieces):
            left, right = _piece(source, at, piece, pieces)[0], _piece(target, at, piece, pieces)[0]
            share = 1 / max(len(left), len(right))
            for i in range(len(left)):
                for j in range(len(right)):
                    key = left[i] << 32 | right[j]
                    slot = slot_of(table, key)
                    room -= table[slot] == EMPTY
                    table[slot] = key
                    sums[slot] += share
    return len(source.lines)


@kernel(error_model="numpy")
def _link(
    source: TextSide,
    target: TextSide,
    prior: np.ndarray,
    table: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    by_zones: np.ndarray,
) -> None:
    slots, products = np.empty(LONGEST**2, np.int64), np.empty(LONGEST**2)
    for at in range(len(source.lines)):
        pieces = _pieces(source, target, at)
        for piece in range(pieces):
            left, left_zones = _piece(source, at, piece, pieces)
            right, right_zones = _piece(target, at, piece, pieces)
            m, n = len(left), len(right)
            for i in range(m):  # by itself, so that the reads from memory overlap
                for j in range(n):
                    slots[i * n + j] = slot_of(table, left[i] << 32 | right[j])
            left_sums, right_sums = np.zeros(m), np.zeros(n)
            for i in range(m):
                for j in range(n):
                    near, slot = prior[left_zones[i], right_zones[j]], slots[i * n + j]
                    forward, back = weights[slot, 0], weights[slot, 1]  # zero where EMPTY
                    right_sums[j] += near * (forward + target.unlinked[right[j]])
                    left_sums[i] += near * (back + source.unlinked[left[i]])
                    products[i * n + j] = near * near * forward * back
                    by_zones[1, left_zones[i], right_zones[j]] += 1
            for i in range(m):
                for j in range(n):
                    if products[i * n + j] > _NEGLIGIBLE * left_sums[i] * right_sums[j]:
                        link = products[i * n + j] / (left_sums[i] * right_sums[j])
                        sums[slots[i * n + j]] += link
                        by_zones[0, left_zones[i], right_zones[j]] += link
