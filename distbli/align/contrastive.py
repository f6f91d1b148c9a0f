"""Contrastive tuning of both maps (after Li et al. 2022), against hard negatives only.

With ten rivals a word, all pairs fit into each step, and a few steps without sampling noise
gain more than many small batches.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from distbli.align.maps import Maps
from distbli.core.arrays import Floats, Ints, Pairs, lengths
from distbli.search.csls import Shortlists
from distbli.search.neighbours import pair_products

STEPS = 3
RIVALS, QUICK_RIVALS = 10, 6
SHARPNESS = 20.0
STEP_SIZE = 10.0
WORDS = 20_000
# With fewer words for each dimension the steps shrink, or they would learn the pairs by heart.
_WORDS_PER_DIMENSION = 50


class Contests(NamedTuple):
    """Rows of word pairs, of which the first should win. Most pairs stand in several rows."""

    pairs: Pairs  # each once, in order
    rows: np.ndarray  # positions in `pairs`

    @classmethod
    def of(cls, sources: Ints, targets: Ints) -> "Contests":
        """From two (contests, places) tables of rows, whose first place holds the partners."""
        codes, rows = np.unique(sources.astype(np.int64) << 32 | targets, return_inverse=True)
        return cls(Pairs.of(codes >> 32, codes & 0xFFFFFFFF), rows.reshape(sources.shape))


def tune(
    x: Floats, y: Floats, maps: Maps, pairs: Pairs, shortlists: Shortlists, quick: bool = False
) -> Maps:
    """Better maps for the prepared vectors x and y, trained on `pairs`.

    It descends the cross-entropy of each word's partner among its nearest rivals, both ways.
    `quick` makes a single longer step on the leading axes, against the rivals that the last search
    found, which gains nearly as much.
    """
    source, target = pairs.where((pairs.source < WORDS) & (pairs.target < WORDS))
    if not len(source):
        return maps
    x, y, width = x[:WORDS], y[:WORDS], maps.source.shape[1]
    x, y = (maps.leading(x) if quick else maps).apply(x, y)
    if quick and (kept := shortlists.kept(len(x), len(y))):
        forward, backward = (rows[:, :QUICK_RIVALS] for rows in kept)
    else:
        found = shortlists.nearest_both_ways(x, y, min(RIVALS, len(x), len(y)))
        forward, backward = found.forward.rows, found.backward.rows
    targets = np.column_stack([target, forward[source]])
    sources = np.column_stack([source, backward[target]])
    contests = Contests.of(
        np.vstack([np.broadcast_to(source[:, None], targets.shape), sources]),
        np.vstack([targets, np.broadcast_to(target[:, None], sources.shape)]),
    )
    size = STEP_SIZE * min(1, min(len(x), len(y)) / (_WORDS_PER_DIMENSION * width))
    tuned = Maps(*(np.eye(width, dtype=np.float32) for _ in range(2)))
    steps, size = (1, 2 * size) if quick else (STEPS, size)
    for step in range(steps):
        slopes = gradients(x, y, tuned if step else None, contests)
        for matrix, slope in zip(tuned, slopes, strict=True):
            matrix[: len(slope), : len(slope)] -= size * slope
    return Maps(maps.source @ tuned.source, maps.target @ tuned.target)


def gradients(x: Floats, y: Floats, maps: Maps | None, contests: Contests) -> Maps:
    """The gradient, for each map, of the mean −log softmax(SHARPNESS·cos) of the first pairs.

    None stands for two identity matrices.
    """
    a, b = (x @ maps.source, y @ maps.target) if maps else (x.copy(), y.copy())
    a_lengths, b_lengths = lengths(a), lengths(b)
    a /= a_lengths
    b /= b_lengths
    pairs, rows = contests
    pull = np.exp(SHARPNESS * pair_products(a, b, pairs))[rows]
    pull[:, 1:][rows[:, 1:] == rows[:, :1]] = 0  # the partner is no rival of its own
    pull /= pull.sum(axis=1, keepdims=True)
    pull[:, 0] -= 1
    summed = np.bincount(rows.ravel(), pull.ravel()) * (SHARPNESS / len(pull))
    starts = np.searchsorted(pairs.source, np.arange(len(a) + 1))
    weights = csr_array((summed.astype(np.float32), pairs.target, starts), shape=(len(a), len(b)))

    def slope(vectors: Floats, mapped: Floats, length: Floats, towards: Floats) -> Floats:
        towards -= mapped * np.einsum("ij,ij->i", towards, mapped)[:, None]
        towards /= length
        return vectors.T @ towards

    return Maps(slope(x, a, a_lengths, weights @ b), slope(y, b, b_lengths, weights.T @ a))
