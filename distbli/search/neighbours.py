"""The one interface to every search. Importing it does not wait for numba or faiss.

`rounded`    8-bit codes, the fastest: for training pairs.
`symmetric`  The same with both sides rounded alike, so swapping them swaps the results to the bit.
`exact`      float32 in numpy, which starts at once: for a few words.

A large table can be given as `Indexed`. The 8-bit backends then look only at a part of it.
"""

from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from distbli.core.arrays import Cells, Floats, Ints, Neighbours, Pairs, Penalties, blocks
from distbli.core.lazy import Lazy

if TYPE_CHECKING:
    from distbli.search.cells import Index

Backend = Literal["rounded", "symmetric", "exact"]
# Cores that a search may use. Its result does not depend on the number.
THREADS: ContextVar[int] = ContextVar("search_threads", default=1)
BLOCK_SCORES = 1 << 24
_ROUGH_EFFORT = 0.5


class Found(NamedTuple):
    """The best rows of y for each row of x, and the best rows of x for each row of y."""

    forward: Neighbours
    backward: Neighbours


@dataclass(frozen=True)
class Indexed:
    """Unit vectors with their `Cells`. The index itself is laid out at the first search."""

    vectors: Floats
    cells: Cells
    effort: float = 1.0  # how many times the cells' visits to make
    index: "Lazy[Index]" = field(default_factory=Lazy)

    def search(self, x: Floats, k: int, penalties: Penalties) -> Neighbours:
        """The `forward` lists of `nearest`."""
        from distbli.search.cells import Index

        index = self.index.get(lambda: Index(self.vectors, self.cells))
        return index.search(x, k, penalties, round(self.effort * self.cells.visits))


def nearest(
    x: Floats,
    y: Floats | Indexed,
    k: int,
    back: int = 0,
    penalties: Penalties = (None, None),
    backend: Backend = "rounded",
) -> Found:
    """For x (n, d) and y (m, d), the `k` best rows of y and the `back` best rows of x.

    A pair's score is x·y less the penalties of its two rows, which are (n,) and (m,). The 8-bit
    backends get both directions from one product, with scores that are off by about 0.002.
    """
    if isinstance(y, Indexed):
        if backend != "exact" and not back:
            return Found(y.search(x, k, penalties), Neighbours.empty(len(y.vectors), 0))
        y = y.vectors
    if backend == "exact":
        return Found(_exact(x, y, k, penalties), _exact(y, x, back, penalties[::-1]))
    from distbli.search import rounded

    forward, backward = rounded.search(
        x, y, k, back, penalties, symmetric=backend == "symmetric", threads=THREADS.get()
    )
    return Found(forward, backward)


def _exact(x: Floats, y: Floats, k: int, penalties: Penalties) -> Neighbours:
    found = Neighbours.empty(len(x), min(k, len(y)))
    for part in blocks(len(x) if k else 0, max(1, BLOCK_SCORES // max(len(y), 1))):
        scores = x[part] @ y.T
        scores -= 0 if penalties[1] is None else penalties[1]
        found.rows[part], found.scores[part] = Neighbours.best(scores, k)
    return Neighbours(
        found.rows, found.scores - (0 if penalties[0] is None else penalties[0][:, None])
    )


def products(x: Floats, y: Floats, rows: Ints, backend: Backend = "rounded") -> Floats:
    """The float32 products x[i]·y[rows[i, j]], shaped like `rows`. `exact` does without numba."""
    if backend == "exact":
        return np.column_stack([np.einsum("ij,ij->i", x, y[column]) for column in rows.T])
    sources = np.repeat(np.arange(len(rows), dtype=np.int32), rows.shape[1])
    return pair_products(x, y, Pairs(sources, rows.ravel())).reshape(rows.shape)


def pair_products(x: Floats, y: Floats, pairs: Pairs) -> Floats:
    """The float32 product x[source]·y[target] of each pair."""
    from distbli.search.rounded import frozen, write_products

    sources, targets = frozen(pairs.source, np.int32), frozen(pairs.target, np.int32)
    found = np.empty(pairs.size, np.float32)
    write_products(frozen(x), frozen(y), sources, targets, found)
    return found


def rescored(x: Floats, y: Floats, rows: Ints, backend: Backend = "rounded") -> Neighbours:
    """Each word's `rows` of y with their float32 products, sorted again by those."""
    return Neighbours(rows, products(x, y, rows, backend)).sorted()


def roughly_nearest(x: Floats, y: Indexed, k: int) -> Neighbours:
    """The `rescored` k nearest from few cells: enough for a word's hubness.

    A missed neighbour is replaced by the next one, which hardly moves a mean of ten.
    """
    return rescored(x, y.vectors, nearest(x, replace(y, effort=_ROUGH_EFFORT), k).forward.rows)


def nearest_by_distance(x: Floats, y: Floats, k: int) -> np.ndarray:
    """For each row of x, the k rows of y at the least Euclidean distance, from faiss."""
    import faiss

    return faiss.knn(x, y, k)[1]
