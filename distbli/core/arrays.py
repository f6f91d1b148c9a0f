"""The array types and small operations that every step shares."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Texts = NDArray[np.object_]  # of str
Penalties = tuple[Floats | None, Floats | None]  # taken off a search's scores, by query and by key
WordPair = tuple[str, str]


class Pairs(NamedTuple):
    """Row numbers of source words and of their translations. Stages hand these to each other."""

    source: Ints
    target: Ints

    @classmethod
    def of(cls, source: object, target: object) -> "Pairs":
        """Pairs from two equally long sequences of row numbers."""
        return cls(np.asarray(source, np.int32), np.asarray(target, np.int32))

    @property
    def size(self) -> int:
        """The number of pairs."""
        return len(self.source)

    def reversed(self) -> "Pairs":
        """The same pairs from target to source."""
        return Pairs(self.target, self.source)

    def where(self, keep: np.ndarray) -> "Pairs":
        """The pairs at these positions, or where this mask is true."""
        return Pairs(self.source[keep], self.target[keep])

    def distinct(self) -> tuple["Pairs", np.ndarray]:
        """Each pair once, in order, and how often it stands here."""
        codes = self.source.astype(np.int64) << 32 | self.target
        codes, counts = np.unique(codes, return_counts=True)
        return Pairs.of(codes >> 32, codes & 0xFFFFFFFF), counts

    def joined(self, other: "Pairs") -> "Pairs":
        """These pairs followed by the `other` ones, repeats included."""
        return Pairs(np.r_[self.source, other.source], np.r_[self.target, other.target])


class Neighbours(NamedTuple):
    """For each word, rows of the other language and their scores, both (n, k), best first."""

    rows: Ints
    scores: Floats

    @classmethod
    def empty(cls, words: int, k: int) -> "Neighbours":
        """Unfilled lists of k places for this many words."""
        return cls(np.empty((words, k), np.int32), np.empty((words, k), np.float32))

    @classmethod
    def best(cls, scores: Floats, k: int) -> "Neighbours":
        """The k highest of each row of a (words, targets) table, or all where it has fewer."""
        k = min(k, scores.shape[1])
        rows = np.sort(np.argpartition(scores, -k, axis=1)[:, -k:], axis=1).astype(np.int32)
        return cls(rows, np.take_along_axis(scores, rows, 1)).sorted()

    def sorted(self) -> "Neighbours":
        """The same lists by falling score. Equal scores keep their order."""
        order = np.argsort(-self.scores, axis=1, kind="stable")
        return Neighbours(
            np.take_along_axis(self.rows, order, 1), np.take_along_axis(self.scores, order, 1)
        )

    def part(self, words: slice | np.ndarray) -> "Neighbours":
        """The lists of these words."""
        return Neighbours(self.rows[words], self.scores[words])

    def first(self, k: int) -> "Neighbours":
        """The first k of each list."""
        return Neighbours(self.rows[:, :k], self.scores[:, :k])


@dataclass(frozen=True)
class Cells:
    """How a large table is divided into cells of similar words: the costly part of its index."""

    centres: Floats  # (cells, dimensions)
    homes: Ints  # (words, 2): each word stands in two cells
    visits: int  # the number of cells that a query looks into


def blocks(count: int, size: int) -> list[slice]:
    """Slices of at most `size` that together cover `count` rows."""
    return [slice(at, min(at + size, count)) for at in range(0, count, size)]


def lengths(vectors: Floats) -> Floats:
    """The length of each row, as an (n, 1) column that is never zero."""
    return np.sqrt(np.maximum(np.einsum("ij,ij->i", vectors, vectors), 1e-30))[:, None]


def unit(vectors: Floats) -> Floats:
    """A copy with every row scaled to length 1."""
    return vectors * np.reciprocal(lengths(vectors))


def make_unit(vectors: Floats) -> Floats:
    """Like `unit`, in place: for a table that has just been computed."""
    vectors *= np.reciprocal(lengths(vectors))
    return vectors


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Like `unit`, along the last axis of an array of any shape and type."""
    norms = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(norms > 0, norms, 1)


def normalise(vectors: Floats) -> Floats:
    """A copy whose rows are scaled to length 1, centred, and scaled to length 1 again."""
    scaled = unit(vectors)
    scaled -= scaled.mean(axis=0, dtype=np.float64).astype(np.float32)
    scaled *= 1 / lengths(scaled)
    return scaled


def despite_threads(read: Callable[[], T]) -> T:
    """What a repeatable `read` of a NumPy file returns.

    NumPy parses its header with `ast`, which in Python 3.11 now and then raises a SystemError
    while another thread parses too.
    """
    for _ in range(3):
        with suppress(SystemError):
            return read()
    return read()
