"""Whether a finished map is aligned, decided without gold."""

import numpy as np

from distbli.align import signal
from distbli.align.projection import Alignment
from distbli.align.settings import ALIGNED_SIGNAL, BORDERLINE_SIGNAL
from distbli.align.starts import composed
from distbli.core.arrays import Floats, Pairs, unit
from distbli.core.language import Language
from distbli.search import csls
from distbli.search.neighbours import nearest

MIN_AGREEMENT = 0.3
MIN_ROUTE_AGREEMENT = 0.4


def judge(
    x: Floats, y: Floats, target_hubness: Floats, reference: signal.Settled, chance: float
) -> tuple[float, float, bool]:
    """The signal, the agreement and the verdict of mapped unit vectors x and y.

    `reference` is where self-learning leads from the pairs that the map was fitted to. It can
    rescue a weak method's pairs, so a good signal is not enough: the map's own first choices must
    agree with it.
    """
    agreement = _agreement(x, y, target_hubness, reference.pairs)
    strength = reference.objective / chance
    return strength, agreement, strength >= ALIGNED_SIGNAL and agreement >= MIN_AGREEMENT


def is_borderline(alignment: Alignment) -> bool:
    """Whether a map fails by its signal alone, and narrowly enough for a route to decide."""
    agrees = (alignment.agreement or 0) >= MIN_AGREEMENT
    return agrees and BORDERLINE_SIGNAL <= alignment.signal < ALIGNED_SIGNAL


def route_agreement(alignment: Alignment, links: list[Pairs], *languages: Language) -> float:
    """The share of a route's mutual neighbours that are also the map's first choices.

    The route is a chain of `languages` joined by `links`. No link has seen both ends, so what it
    pairs owes nothing to the self-learning that may have flattered the map.
    """
    source, target, top = languages[0], languages[-1], slice(signal.WORDS)
    routed = signal.settle(source, target, composed(links, *languages), max_rounds=1)
    x = unit(alignment.source.apply(source.words[top], source.vectors[top]))
    y = unit(alignment.target.apply(target.words[top], target.vectors[top]))
    return _agreement(x, y, alignment.target.hubness, routed.pairs)


def _agreement(x: Floats, y: Floats, target_hubness: Floats, pairs: Pairs) -> float:
    penalties = None, csls.penalty(target_hubness[: signal.WORDS])
    own = nearest(x[pairs.source], y[: signal.WORDS], 1, penalties=penalties).forward
    return float(np.mean(own.rows[:, 0] == pairs.target))
