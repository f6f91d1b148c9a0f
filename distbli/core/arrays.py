"""The array types and small operations that every stage shares."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]


class Pairs(NamedTuple):
    """Row numbers of source words and of their translations. Stages hand these to each other."""

    source: Ints
    target: Ints

    @classmethod
    def of(cls, source: object, target: object) -> "Pairs":
        return cls(np.asarray(source, np.int32), np.asarray(target, np.int32))

    @property
    def size(self) -> int:
        return len(self.source)

    def reversed(self) -> "Pairs":
        return Pairs(self.target, self.source)

    def where(self, keep: np.ndarray) -> "Pairs":
        return Pairs(self.source[keep], self.target[keep])

    def joined(self, other: "Pairs") -> "Pairs":
        return Pairs(np.r_[self.source, other.source], np.r_[self.target, other.target])


class Neighbours(NamedTuple):
    """For each word, rows of the other language and their scores, both (n, k), best first."""

    rows: Ints
    scores: Floats

    def sorted(self) -> "Neighbours":
        order = np.argsort(-self.scores, axis=1, kind="stable")
        return Neighbours(
            np.take_along_axis(self.rows, order, 1), np.take_along_axis(self.scores, order, 1)
        )

    def first(self, k: int) -> "Neighbours":
        return Neighbours(self.rows[:, :k], self.scores[:, :k])


def lengths(vectors: Floats) -> Floats:
    """Row lengths as a column, never zero."""
    return np.sqrt(np.maximum(np.einsum("ij,ij->i", vectors, vectors), 1e-30))[:, None]


def unit(vectors: Floats) -> Floats:
    return vectors * np.reciprocal(lengths(vectors))


def normalise(vectors: Floats) -> Floats:
    """Unit length, centred, unit length again."""
    scaled = unit(vectors)
    scaled -= scaled.mean(axis=0, dtype=np.float64).astype(np.float32)
    scaled *= 1 / lengths(scaled)
    return scaled
