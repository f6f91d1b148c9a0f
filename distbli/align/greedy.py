"""Greedy iterative mapping (Aldarmaki et al. 2018), exactly, in blocked matrix products.

The loss of a mapping M is the sum over p < q of (Dx[p, q] − Dy[M(p), M(q)])². With G = Dy[M, :],
moving word p to target t costs, up to a constant, Σ_q G[q, t]² − G[p, t]² − 2·(Dx·G)[p, t]. The
whole of Dx·G is kept, and moves are folded into it in batches, so a sweep costs in proportion to
the words that move.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import get_blas_funcs

from distbli.core.arrays import Floats, Ints, Pairs
from distbli.core.kernels import kernel

_BLOCK = 32  # words whose costs are brought up to date by one product
_BATCH = 192  # moves that are folded into the whole cost matrix at once
_TOKEN_PERCENTILE = 5


@dataclass(frozen=True)
class GreedyResult:
    """Where one restart of iterative mapping ended."""

    pairs: Pairs  # without the words still on the virtual token
    loss: float
    sweeps: int


@kernel(fastmath=True)
def mapping_loss(dx: Floats, dy: Floats, mapping: Ints) -> float:
    """The paper's loss of a mapping from rows of dx to rows of dy, summed in float64."""
    total = 0.0
    for p in range(len(mapping)):
        row, image = dx[p], dy[mapping[p]]
        for q in range(p):
            total += np.float64(row[q] - image[np.uint32(mapping[q])]) ** 2
    return total


@kernel(fastmath=True)
def _visit(
    words: Ints,
    products: Floats,
    dx: Floats,
    dy: Floats,
    squares: np.ndarray,
    mapping: Ints,
    moved: Ints,
    changes: Floats,
    count: int,
) -> int:
    """Move each word in turn, appending to `moved` and `changes`; returns their new count."""
    first, token = count, len(dy) - 1
    for at, word in enumerate(words):
        costs, old = products[at], dy[mapping[word]]
        for move in range(first, count):
            weight, change = dx[word, moved[move]], changes[move]
            for t in range(token + 1):
                costs[t] += weight * change[t]
        for t in range(token + 1):
            costs[t] = squares[t] - old[t] * old[t] - 2 * costs[t]
        best, least, cheaper = mapping[word], costs[mapping[word]], False
        for t in range(token):  # this vectorises, and most words stay
            cheaper |= costs[t] < least
        if cheaper:
            for t in range(token):
                if costs[t] < least:
                    best, least = t, costs[t]
            new, change = dy[best], changes[count]
            for t in range(token + 1):
                change[t] = new[t] - old[t]
                squares[t] += new[t] * new[t] - old[t] * old[t]
            mapping[word], moved[count] = best, word
            count += 1
    return count


class GreedyMapping:
    """A mapping under improvement. The virtual token is the target after the last real one."""

    def __init__(self, dx: Floats, dy: Floats, seeds: Pairs, token_distance: float | None) -> None:
        if token_distance is None:
            token_distance = float(
                np.percentile(dy[np.tri(len(dy), k=-1, dtype=bool)], _TOKEN_PERCENTILE)
            )
        self.token = len(dy)
        self.mapping = np.full(len(dx), self.token, np.int32)
        self.mapping[seeds.source] = seeds.target
        # A common shift leaves the loss alone and keeps the sums small enough for float32.
        shift = dx.mean()
        self._dx = dx - shift
        np.fill_diagonal(self._dx, 0)
        self._dy = np.pad(dy, (0, 1), constant_values=token_distance) - shift
        images = self._dy[self.mapping]
        self._squares = np.einsum("ij,ij->j", images, images, dtype=np.float64)
        # Most words start on the token, and so share one row of G.
        seeded, on_token = np.flatnonzero(self.mapping != self.token), self._dy[self.token]
        self._products = self._dx[seeded].T @ (images[seeded] - on_token)
        self._products += np.outer(self._dx.sum(axis=1), on_token)
        self._moved = np.empty(_BATCH + _BLOCK, np.int32)
        self._changes = np.empty((_BATCH + _BLOCK, self.token + 1), dx.dtype)

    def sweep(self, order: Ints) -> int:
        """Move each word to its best target, in this order; returns the number of moves."""
        pending = total = 0
        for start in range(0, len(order), _BLOCK):
            words = order[start : start + _BLOCK]
            products = self._products[words]
            if pending:
                products += (
                    self._dx[words[:, None], self._moved[:pending]] @ self._changes[:pending]
                )
            pending = _visit(
                words,
                products,
                self._dx,
                self._dy,
                self._squares,
                self.mapping,
                self._moved,
                self._changes,
                pending,
            )
            if pending >= _BATCH or (pending and start + _BLOCK >= len(order)):
                self._fold(pending)
                total, pending = total + pending, 0
        return total

    def _fold(self, count: int) -> None:
        gemm = get_blas_funcs("gemm", (self._products,))
        changes, weights = self._changes[:count].T, self._dx[self._moved[:count]].T
        gemm(1, changes, weights, beta=1, c=self._products.T, trans_b=True, overwrite_c=True)

    def loss(self) -> float:
        """The paper's loss of the mapping as it stands."""
        return mapping_loss(self._dx, self._dy, self.mapping)


def iterative_mapping(
    dx: Floats,
    dy: Floats,
    seeds: Pairs,
    rng: np.random.Generator,
    *,
    max_sweeps: int,
    token_distance: float | None = None,
) -> GreedyResult:
    """Sweep the words in random orders until none moves. dx and dy are distance matrices."""
    state = GreedyMapping(dx, dy, seeds, token_distance)
    sweeps, moves = 0, 1
    while moves and sweeps < max_sweeps:
        moves = state.sweep(rng.permutation(len(dx)).astype(np.int32))
        sweeps += 1
    mapped = np.flatnonzero(state.mapping != state.token)
    return GreedyResult(Pairs.of(mapped, state.mapping[mapped]), state.loss(), sweeps)
