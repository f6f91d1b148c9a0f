"""How far a finished map's first choices agree with pairs that were found in another way."""

import numpy as np

from distbli.align import signal
from distbli.align.projection import Alignment
from distbli.align.starts import composed
from distbli.core.arrays import Floats, Pairs
from distbli.core.language import Language
from distbli.search import csls
from distbli.search.neighbours import nearest


def agreement(x: Floats, y: Floats, target_hubness: Floats, pairs: Pairs) -> float:
    """The share of `pairs` that are first choices among the frequent words of mapped x and y."""
    penalties = None, csls.penalty(target_hubness[: signal.WORDS])
    first = nearest(x[pairs.source], y[: signal.WORDS], 1, penalties=penalties).forward
    return float(np.mean(first.rows[:, 0] == pairs.target))


def route_agreement(alignment: Alignment, legs: list[Pairs], *languages: Language) -> float:
    """The share of a route's mutual neighbours that are also the map's first choices.

    The route is a chain of `languages` joined by `legs`. No leg has seen both ends, so what it
    pairs owes nothing to the self-learning that may have flattered the map.
    """
    source, target = languages[0], languages[-1]
    routed = signal.settle(source, target, composed(legs, *languages), max_rounds=1)
    x = alignment.source.top(source, signal.WORDS)
    y = alignment.target.top(target, signal.WORDS)
    return agreement(x, y, alignment.target.hubness, routed.pairs)
