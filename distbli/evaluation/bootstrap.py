"""Uncertainty: 95% paired bootstrap intervals of a difference, and the interval of a share."""

from collections.abc import Sequence

import numpy as np

RESAMPLES = 10_000
_Z = 1.96

Interval = tuple[float, float]


def _draws(items: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The sums of RESAMPLES samples of these rows, drawn with replacement."""
    # Drawing how often each distinct row comes up costs the same for any number of equal ones.
    distinct, counts = np.unique(items, axis=0, return_counts=True)
    blocks = (rng.multinomial(len(items), counts / len(items), RESAMPLES // 20) for _ in range(20))
    return np.concatenate([block @ distinct for block in blocks])


def _middle(means: np.ndarray) -> Interval:
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)


def cluster_interval(clusters: Sequence[Sequence[float]]) -> Interval:
    """The 95% interval of the mean of all values, from resampling whole clusters of them."""
    items = np.array([(sum(cluster), len(cluster)) for cluster in clusters], float)
    totals, sizes = _draws(items, np.random.default_rng(0)).T
    return _middle(totals / sizes)


def stratified_interval(strata: Sequence[Sequence[float]]) -> Interval:
    """The 95% interval of the mean of the strata's means, from resampling within each stratum."""
    rng = np.random.default_rng(0)
    means = [_draws(np.array(stratum, float), rng) / len(stratum) for stratum in strata]
    return _middle(np.mean(means, axis=0))


def share_interval(hits: int, total: int) -> Interval:
    """The 95% interval of the share `hits / total`, by Wilson's method."""
    spread = _Z * (hits * (total - hits) / total + _Z**2 / 4) ** 0.5
    centre, scale = hits + _Z**2 / 2, total + _Z**2
    return (centre - spread) / scale, (centre + spread) / scale
