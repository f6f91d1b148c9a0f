"""Whether a finished map is aligned, decided without gold."""

import numpy as np

from distbli.align import signal
from distbli.align.settings import ALIGNED_SIGNAL
from distbli.core.arrays import Floats, Pairs
from distbli.core.language import Language
from distbli.search import csls
from distbli.search.neighbours import nearest

MIN_AGREEMENT = 0.3


def judge(
    source: Language,
    target: Language,
    x: Floats,
    y: Floats,
    target_hubness: Floats,
    pairs: Pairs,
    chance: float,
) -> tuple[float, float, bool]:
    """The signal, the agreement and the verdict of mapped unit vectors x and y, fitted to `pairs`.

    Self-learning can rescue a weak method's pairs, so a good signal is not enough: the map's own
    first choices must agree with the pairs that self-learning ends with.
    """
    reference = signal.settle(source, target, signal.rotation_of(source, target, pairs))
    penalties = None, csls.penalty(target_hubness[: signal.WORDS])
    own = nearest(x[reference.pairs.source], y[: signal.WORDS], 1, penalties=penalties).forward
    agreement = float(np.mean(own.rows[:, 0] == reference.pairs.target))
    strength = reference.objective / chance
    return strength, agreement, strength >= ALIGNED_SIGNAL and agreement >= MIN_AGREEMENT
