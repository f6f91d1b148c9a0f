"""From the best start to an alignment with its verdict."""

import numpy as np

from distbli.align import contrastive, signal
from distbli.align.induction import hub_values
from distbli.align.maps import Maps
from distbli.align.projection import HUB_NEIGHBOURS, Alignment, Preparation, Projection
from distbli.align.refine import Task
from distbli.align.search import nearest, nearest_both_ways, rescore
from distbli.align.settings import ALIGNED_SIGNAL, Finishing
from distbli.align.stages import find_stage
from distbli.align.starts import Attempt
from distbli.core.arrays import Floats, Neighbours, Pairs, unit
from distbli.core.language import Language


def finish(
    source: Language,
    target: Language,
    start: Attempt,
    seeds: Pairs,
    settings: Finishing,
    chance: float,
) -> Alignment:
    """Refine, map and judge. `chance` is the pair's `signal.chance_level`."""
    prepared = Preparation.of(source, target, settings), Preparation.of(target, source, settings)
    x = prepared[0].apply(source.words, source.vectors)
    y = prepared[1].apply(target.words, target.vectors)
    task = Task(source, target, x, y, seeds, settings, find_stage("map", settings.map))
    pairs = Pairs.of(*find_stage("refine", settings.refine)(task, start))
    maps = task.fit(pairs)
    if settings.contrastive:
        maps = contrastive.tune(x, y, maps, pairs, task.shortlists)
    del task
    x = unit(x @ maps.source)
    y = unit(y @ maps.target)
    sides = project(x, y, prepared, maps)

    reference = signal.settle(source, target, signal.rotation_of(source, target, pairs))
    # Those rounds can rescue a weak method's pairs, so its own choices must agree with theirs.
    rivals = slice(signal.WORDS)
    penalty = sides[1].hubs[rivals] * np.float32(0.5)
    own = nearest(x[reference.pairs.source], y[rivals], 1, penalty).rows[:, 0]
    agreement = float(np.mean(own == reference.pairs.target))
    strength = reference.objective / chance
    aligned = strength >= ALIGNED_SIGNAL and agreement >= signal.MIN_AGREEMENT
    return Alignment(*sides, strength, agreement, aligned)


def project(
    x: Floats, y: Floats, prepared: tuple[Preparation, Preparation], maps: Maps
) -> tuple[Projection, Projection]:
    """Both sides of an alignment, given its mapped unit vectors."""
    shortlists = nearest_both_ways(x, y, HUB_NEIGHBOURS + 2)

    def side(at: int, own: Floats, other: Floats) -> Projection:
        rows = shortlists[at].rows
        exact = Neighbours(rows, rescore(own, other, rows)).sorted()
        return Projection(prepared[at], maps[at], hub_values(exact), exact.scores[:, 0].copy())

    return side(0, x, y), side(1, y, x)
