"""From the best start to an alignment with its verdict."""

from collections.abc import Sequence

import numpy as np

from distbli.align import contrastive
from distbli.align.maps import Maps
from distbli.align.projection import Alignment, Preparation, Projection
from distbli.align.refine import Task
from distbli.align.settings import Finishing
from distbli.align.stages import Params, find_stage
from distbli.align.starts import Attempt
from distbli.align.verdict import judge
from distbli.core.arrays import Floats, Pairs, unit
from distbli.core.language import Language
from distbli.core.links import WordLinks
from distbli.search import csls
from distbli.search.neighbours import nearest, rescored
from distbli.text.text_settings import PAIRED_SIGNAL


def finish(
    source: Language,
    target: Language,
    start: Attempt,
    seeds: Pairs,
    settings: Finishing,
    chance: float,
    params: Params | None = None,
) -> Alignment:
    """Refine a start's pairs, fit the maps and judge them.

    The user's `seeds` stay in every round, and `chance` is the pair's `signal.chance_level`.
    """
    prepared = Preparation.of(source, target, settings), Preparation.of(target, source, settings)
    x = prepared[0].apply(source.words, source.vectors)
    y = prepared[1].apply(target.words, target.vectors)
    task = Task(source, target, x, y, seeds, settings, find_stage("map", settings.map, params))
    pairs = Pairs.of(*find_stage("refine", settings.refine, params)(task, start))
    maps = task.fit(pairs)
    if settings.contrastive:
        maps = contrastive.tune(x, y, maps, pairs, task.shortlists)
    del task
    x = unit(x @ maps.source)
    y = unit(y @ maps.target)
    sides = project(x, y, prepared, maps)
    return Alignment(
        sides[0], sides[1], *judge(source, target, x, y, sides[1].hubness, pairs, chance)
    )


def shared_alignment(
    source: Language, target: Language, signal: float, links: WordLinks | None = None
) -> Alignment:
    """The alignment of unit vectors that parallel text put in one space: no map is needed."""
    identity = np.eye(source.vectors.shape[1], dtype=np.float32)
    as_given = Preparation("none", source.centre), Preparation("none", target.centre)
    sides = project(source.vectors, target.vectors, as_given, Maps(identity, identity))
    return Alignment(*sides, signal, None, signal >= PAIRED_SIGNAL, links=links)


def project(
    x: Floats, y: Floats, prepared: tuple[Preparation, Preparation], maps: Sequence[Floats | None]
) -> tuple[Projection, Projection]:
    """The source's and the target's side of an alignment, given their mapped unit vectors."""
    shortlists = nearest(x, y, csls.NEIGHBOURS + 2, csls.NEIGHBOURS + 2)

    def side(at: int, own: Floats, other: Floats) -> Projection:
        exact = rescored(own, other, shortlists[at].rows)
        return Projection(prepared[at], maps[at], csls.hubness(exact), exact.scores[:, 0].copy())

    return side(0, x, y), side(1, y, x)
