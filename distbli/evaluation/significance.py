"""Paired tests of a difference, and their correction for the number of comparisons.

No p-value comes from random draws, which could not reach the small ones that a large table needs.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from distbli.core.directions import Direction
from distbli.evaluation.aggregates import shared_keys

LEVEL = 0.05
_SIZES = 20  # the gaps' sizes are rounded to this many steps
_MOST_EXACT = 2000  # with more gaps their sum is as good as normal
_LEAST_P = 1e-12  # above the rounding of a Fourier transform

WordScores = Mapping[str, float]


def randomisation_p(gaps: Sequence[float] | np.ndarray) -> float:
    """The chance of a sum as far from 0 as that of the `gaps`, were each one's sign a coin toss.

    For gaps of -1, 0 and 1 this is McNemar's exact test. Other sizes are rounded first, which keeps
    the test valid, as it looks at no sign.
    """
    values = np.asarray(gaps, float)
    if not (largest := np.abs(values).max(initial=0)):
        return 1.0
    if np.count_nonzero(values) > _MOST_EXACT:
        return _normal_p(values)
    steps = np.rint(values * (_SIZES / largest)).astype(int)
    steps //= np.gcd.reduce(steps)
    sizes, counts = np.unique(np.abs(steps[steps != 0]), return_counts=True)
    # The distribution of the sum of the positive gaps, from its Fourier transform.
    length = 1 << int(sizes @ counts).bit_length()
    angles = 2j * np.pi * np.fft.rfftfreq(length)
    transform = np.ones(len(angles), complex)
    for size, count in zip(sizes, counts, strict=True):
        transform *= ((1 + np.exp(-size * angles)) / 2) ** count
    lesser = min(steps[steps > 0].sum(), -steps[steps < 0].sum())
    return float(np.clip(2 * np.fft.irfft(transform, length)[: lesser + 1].sum(), _LEAST_P, 1))


def paired_p(
    scores: Iterable[tuple[Direction, WordScores, WordScores]], gap: float
) -> float | None:
    """The two-sided p-value of the `gap` between two configs' means over some directions.

    `scores` has both configs' words for each direction, of which those in common count. None where
    a direction has no such word.
    """
    by_word: dict[tuple[str, str], float] = defaultdict(float)
    directions = set()
    for (src, tgt), first, second in scores:
        if not (words := shared_keys([first, second])):
            return None
        directions.add((src, tgt))
        for word in words:  # a source word is one piece of evidence, however many targets it has
            by_word[src, word] += (first[word] - second[word]) / len(words)
    gaps = np.fromiter(by_word.values(), float)
    if gaps.sum() * gap <= 0:  # the words in common are no support for the gap that is shown
        return 1.0
    p = randomisation_p(gaps)
    # At worst a pair's two directions repeat each other's evidence, which doubles the variance.
    has_reverses = any(direction[::-1] in directions for direction in directions)
    return max(p, _normal_p(gaps, inflation=2)) if has_reverses else p


def _normal_p(gaps: np.ndarray, inflation: float = 1) -> float:
    return max(math.erfc(abs(gaps.sum()) / math.sqrt(2 * inflation * (gaps @ gaps))), _LEAST_P)


def holm(p_values: Sequence[float], comparisons: int) -> list[float]:
    """The `p_values` by Holm's correction, as some of so many `comparisons`.

    Those that are not given count as p = 1.
    """
    order = np.argsort(p_values, kind="stable")
    raised = np.asarray(p_values, float)[order] * (comparisons - np.arange(len(order)))
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(raised), 1)
    return corrected.tolist()
