"""The gold-free evidence that two languages are aligned. It sees geometry and never spelling.

The signal is the mean best CSLS score after six rounds of self-learning, divided by the same
figure for rounds that start from a random rotation.
"""

from dataclasses import dataclass

import numpy as np

from distbli.align.maps import rotation, svd
from distbli.core.arrays import Floats, Pairs, unit
from distbli.core.language import Language
from distbli.search import csls

WORDS = 4000
ROUNDS = 6
_STILL_RISING = 1.02


@dataclass(frozen=True)
class Settled:
    """Where self-learning ended."""

    pairs: Pairs  # mutual nearest neighbours
    objective: float  # the mean best CSLS score


def settle(
    source: Language,
    target: Language,
    start: Floats,
    max_rounds: int = ROUNDS,
    enough: float = np.inf,
) -> Settled:
    """Self-learning from the orthogonal map `start`, to mutual neighbours and their score.

    It goes on past six rounds only while it gains fast, and stops after two if its score is
    `enough`.
    """
    x, y = source.top(WORDS), target.top(WORDS)
    previous = 0.0
    for done in range(1, max_rounds + 1):
        forward, backward = first = csls.first_choices(csls.neighbours(unit(x @ start), y))
        pairs = csls.mutual_pairs(first)
        objective = float(forward.scores.mean() + backward.scores.mean()) / 2
        is_settled = done >= ROUNDS and objective < _STILL_RISING * previous
        if done == max_rounds or is_settled or (done >= 2 and objective >= enough):
            break
        start, previous = rotation(x[pairs.source], y[pairs.target]), objective
    return Settled(pairs, objective)


def rotation_of(source: Language, target: Language, pairs: Pairs) -> Floats:
    """The orthogonal map that best carries the pairs' source words onto their targets."""
    return rotation(source.normalised(pairs.source), target.normalised(pairs.target))


def chance_level(source: Language, target: Language) -> float:
    """The objective that self-learning reaches from a random rotation."""
    shape = (source.vectors.shape[1], target.vectors.shape[1])
    u, _, vt = svd(np.random.default_rng(0).standard_normal(shape, np.float32))
    # Vectors without any structure score zero, and nothing may count as a multiple of that.
    return max(settle(source, target, u @ vt).objective, 1e-3)
