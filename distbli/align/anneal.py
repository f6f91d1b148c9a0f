"""Annealed iterative mapping: pairwise geometry matched through soft, balanced assignments.

Close to entropic Gromov-Wasserstein (Alvarez-Melis and Jaakkola 2018), with a prior that words
of like frequency translate each other.
"""

from dataclasses import dataclass

import numpy as np

from distbli.align.maps import svd
from distbli.core.arrays import Floats, Pairs

_RANK_OFFSET = 20
_FINAL_SHARPNESS = 4.0
_SINKHORN_SCALINGS = 2
_START_NOISE = 0.02


@dataclass(frozen=True)
class Schedule:
    """How one restart of annealing runs."""

    steps: int
    sharpness: float  # the logits' root mean square at the first step
    exponent: float  # of the map's singular values at the first step; it falls to 0
    prior: float  # the weight of the frequency prior
    k: int | None = None  # start from the spectral seeds of this k rather than from the prior


# No one schedule aligns every hard pair, so each restart takes the next.
SCHEDULES = (
    Schedule(steps=60, sharpness=2.0, exponent=0.5, prior=1.0),
    Schedule(steps=120, sharpness=2.5, exponent=0.25, prior=1.0),
    Schedule(steps=60, sharpness=2.5, exponent=0.5, prior=1.0, k=10),
    Schedule(steps=120, sharpness=2.0, exponent=0.5, prior=3.0),
    Schedule(steps=60, sharpness=2.5, exponent=0.5, prior=1.0, k=20),
    Schedule(steps=60, sharpness=2.5, exponent=0.5, prior=1.0, k=30),
)


def _prior_factors(rows: int, columns: int, weight: float) -> tuple[Floats, Floats]:
    """Three columns a side whose product is −weight·(log rank − log rank)²/2."""
    a, b = (np.log(np.arange(n, dtype=np.float32) + _RANK_OFFSET) - 6 for n in (rows, columns))
    left = np.stack([a, -a * a / 2, np.ones_like(a)], axis=1)
    right = np.stack([b, np.ones_like(b), -b * b / 2], axis=1)
    return left * np.float32(weight), right


def anneal(
    x: Floats, y: Floats, schedule: Schedule, seeds: Pairs | None, rng: np.random.Generator
) -> Floats:
    """An orthogonal map (dx, dy) from x to y, which are normalised and in frequency order."""
    left, right = _prior_factors(len(x), len(y), schedule.prior)
    if seeds is None:
        plan = np.exp(left @ right.T)
        cross = x.T @ (plan @ y / plan.sum(axis=1, keepdims=True))
    else:
        plan = np.empty((len(x), len(y)), np.float32)
        cross = x[seeds.source].T @ y[seeds.target]
    cross += _START_NOISE * cross.std() * rng.standard_normal(cross.shape, np.float32)
    keys, y_covariance = np.hstack([y, right]).T, y.T @ y
    for progress in np.linspace(0, 1, schedule.steps).tolist():
        u, values, vt = svd(cross)
        mapped = x @ ((u * values ** (schedule.exponent * (1 - progress))) @ vt)
        spread = float(np.sqrt(np.vdot(mapped @ y_covariance, mapped) / plan.size))
        sharpness = schedule.sharpness + progress * (_FINAL_SHARPNESS - schedule.sharpness)
        np.matmul(np.hstack([mapped * (sharpness / max(spread, 1e-20)), left]), keys, out=plan)
        row_scale, column_scale = _balance(plan)
        cross = (x * row_scale[:, None]).T @ (plan @ (y * column_scale[:, None]))
    u, _, vt = svd(cross)
    return u @ vt


def _balance(plan: Floats) -> tuple[Floats, Floats]:
    """Exponentiate the logits in place, and find scalings that even out rows and columns."""
    for start in range(0, len(plan), 32):  # blocks that stay in the cache
        block = plan[start : start + 32]
        block -= block.max(axis=1, keepdims=True)
        np.exp(np.maximum(block, -50, out=block), out=block)  # denormal numbers are slow
    column_scale = np.ones(plan.shape[1], np.float32)
    for _ in range(_SINKHORN_SCALINGS):
        row_scale = np.reciprocal(plan @ column_scale)
        column_scale = np.reciprocal(row_scale @ plan)
    return row_scale, column_scale
