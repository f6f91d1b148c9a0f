"""Globally corrected retrieval (Dinu et al. 2015): a word takes the target that ranks it best."""

import numpy as np

from distbli.core.arrays import Floats

_REFERENCES = 5000
DEPTH = 128  # a target tells apart this many ranks; past them the cosine alone decides
_ROUNDING = 1e-5  # a reference word must not outrank itself


def reference_rows(words: int) -> np.ndarray:
    """The rows of the source words that each target ranks: spread over all frequencies.

    They never depend on the words asked for.
    """
    return np.linspace(0, words - 1, min(words, _REFERENCES)).astype(np.int64)


def reference_cosines(references: Floats, targets: Floats) -> Floats:
    """Each target's highest cosines to the mapped reference words, ascending."""
    depth = min(DEPTH, len(references))
    blocks = (targets[at : at + 1024] @ references.T for at in range(0, len(targets), 1024))
    return np.vstack([np.sort(np.partition(b, -depth, axis=1)[:, -depth:], axis=1) for b in blocks])


def corrected(cosines: Floats, of_references: Floats) -> Floats:
    """For (words, targets) cosines: cos/2 less the reference words that the target prefers."""
    ranks = np.full(cosines.shape, of_references.shape[1], np.float32)
    words, targets = np.nonzero(cosines + _ROUNDING >= of_references[:, 0])
    for at in range(0, len(words), 1 << 15):
        word, target = words[at : at + (1 << 15)], targets[at : at + (1 << 15)]
        limit = cosines[word, target][:, None] + _ROUNDING
        ranks[word, target] = np.count_nonzero(of_references[target] > limit, axis=1)
    return np.subtract(cosines / 2, ranks, dtype=np.float32)
