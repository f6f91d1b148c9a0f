"""Globally corrected retrieval (Dinu et al. 2015): a word takes the target that ranks it best."""

import numpy as np

from distbli.core.arrays import Floats

PIVOTS = 5000
DEPTH = 128  # a target tells apart this many ranks; past them the cosine alone decides
_ROUNDING = 1e-5  # a word that is a pivot must not outrank itself


def pivot_rows(words: int) -> np.ndarray:
    """Source words spread over all frequencies. They never depend on the words asked for."""
    return np.linspace(0, words - 1, min(words, PIVOTS)).astype(np.int64)


def pivot_cosines(pivots: Floats, targets: Floats) -> Floats:
    """Each target's highest cosines to the pivots, ascending."""
    depth = min(DEPTH, len(pivots))
    blocks = (targets[at : at + 1024] @ pivots.T for at in range(0, len(targets), 1024))
    return np.vstack([np.sort(np.partition(b, -depth, axis=1)[:, -depth:], axis=1) for b in blocks])


def corrected(cosines: Floats, of_pivots: Floats) -> Floats:
    """cos/2 minus the number of pivots that the target prefers, for (words, targets) cosines."""
    ranks = np.full(cosines.shape, of_pivots.shape[1], np.float32)
    words, targets = np.nonzero(cosines + _ROUNDING >= of_pivots[:, 0])
    for at in range(0, len(words), 1 << 15):
        word, target = words[at : at + (1 << 15)], targets[at : at + (1 << 15)]
        limit = cosines[word, target][:, None] + _ROUNDING
        ranks[word, target] = np.count_nonzero(of_pivots[target] > limit, axis=1)
    return np.subtract(cosines / 2, ranks, dtype=np.float32)
