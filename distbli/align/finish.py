"""From the best start to an alignment, with its signal and its agreement."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from distbli.align import contrastive, kept_lists, signal, verdict
from distbli.align.agreement import agreement
from distbli.align.maps import Maps
from distbli.align.projection import Alignment, Preparation, Projection
from distbli.align.refine import Task
from distbli.align.settings import Finishing
from distbli.align.stages import Params, find_stage
from distbli.align.starts import Attempt
from distbli.core.arrays import Floats, Pairs
from distbli.core.language import Language
from distbli.search import csls
from distbli.search.neighbours import nearest, rescored

# Two more than hubness needs, for the search's rounding.
NEAR = csls.NEIGHBOURS + 2


@dataclass(frozen=True)
class Learned:
    """Both maps with the pairs behind them. The sides may still be `Projection.unmeasured`."""

    source: Projection
    target: Projection
    pairs: Pairs
    is_quick: bool = False


def finish(
    source: Language,
    target: Language,
    start: Attempt,
    seeds: Pairs,
    settings: Finishing,
    chance: float,
    params: Params | None = None,
    quick: bool = False,
) -> Alignment:
    """Refine a start's pairs, fit the maps and measure them.

    The user's `seeds` stay in every round, and `chance` is the pair's `signal.chance_level`.
    `quick` is for `grow` on large tables: it works on the leading axes, tunes in one step, and
    stops measuring once the signal is strong. Its last search also gives each word's hubness and
    its shortlist for the dictionary.
    """
    learned = learn(source, target, start, seeds, settings, params, quick)
    return complete(source, target, learned, chance)


def learn(
    source: Language,
    target: Language,
    start: Attempt,
    seeds: Pairs,
    settings: Finishing,
    params: Params | None = None,
    quick: bool = False,
) -> Learned:
    """The first half of `finish`, whose cost hardly grows with the vocabularies."""
    words = None
    if settings.refine == "grow":  # which needs only the frequent words and those of its pairs
        given = start.best_pairs.joined(seeds)
        words = max(*settings.rounds, contrastive.WORDS, int(np.max(given, initial=0)) + 1)
    prepared, task = prepare(source, target, seeds, settings, words, params, quick)
    pairs = Pairs.of(*find_stage("refine", settings.refine, params)(task, start))
    return fitted(task, prepared, pairs)


def prepare(
    source: Language,
    target: Language,
    seeds: Pairs,
    settings: Finishing,
    words: int | None,
    params: Params | None,
    quick: bool,
) -> tuple[tuple[Preparation, Preparation], Task]:
    """How each side is prepared, and the task of refining on its first `words` words, or on all."""
    prepared = Preparation.of(source, target, settings), Preparation.of(target, source, settings)
    x = prepared[0].apply(source.words[:words], source.vectors[:words])
    y = prepared[1].apply(target.words[:words], target.vectors[:words])
    map_stage = find_stage("map", settings.map, params)
    return prepared, Task(source, target, x, y, seeds, settings, map_stage, is_quick=quick)


def fitted(task: Task, prepared: Sequence[Preparation], pairs: Pairs) -> Learned:
    """The final maps of a task's refined `pairs`."""
    maps, quick = task.fit(pairs), task.is_quick
    if task.settings.contrastive:
        maps = contrastive.tune(task.x, task.y, maps, pairs, task.shortlists, quick)
    first = Projection.unmeasured(prepared[0], maps.source)
    second = Projection.unmeasured(prepared[1], maps.target)
    if quick and task.shortlists.kept(len(task.source.words), len(task.target.words)):
        x, y = maps.apply(task.x, task.y)
        near = task.shortlists.nearest_both_ways(x, y, csls.SHORTLISTED)
        forward, backward = kept_lists.keep(x, y, near, task.source.namesakes_in(task.target))
        first = first.measured(near.forward, forward)
        second = second.measured(near.backward, backward)
    return Learned(first, second, pairs, is_quick=quick)


def complete(
    source: Language, target: Language, learned: Learned, chance: float, is_rough: bool = False
) -> Alignment:
    """The second half of `finish`: every word's hubness, unless it is known, and the signal.

    A `chance` that `is_rough` serves only where the signal is strong, so it decides no verdict.
    """
    first, second = learned.source, learned.target
    has_hubness = len(first.hubness) > 0
    words = signal.WORDS if has_hubness else None
    x, y = first.top(source, words), second.top(target, words)
    if not has_hubness:
        first, second = _measured(x, y, (first, second))
    pairs = _frequent(learned.pairs) if learned.is_quick else learned.pairs
    start = signal.rotation_of(source, target, pairs)
    strong = verdict.STRONG_SIGNAL * chance
    settled = signal.settle(source, target, start, enough=strong if learned.is_quick else np.inf)
    if is_rough and settled.objective < strong:
        chance = signal.chance_level(source, target)
    # Self-learning can rescue a weak method's pairs, so the map must also agree with where it led.
    agreed = agreement(x, y, second.hubness, settled.pairs)
    return Alignment(first, second, signal=settled.objective / chance, agreement=agreed)


def _frequent(pairs: Pairs) -> Pairs:
    """Those that hold a word of the signal's, each once; or all, where those are few."""
    is_frequent = np.minimum(pairs.source, pairs.target) < signal.WORDS
    return pairs.where(is_frequent).distinct()[0] if is_frequent.sum() >= signal.WORDS else pairs


def shared_alignment(source: Language, target: Language, signal: float) -> Alignment:
    """The alignment of unit vectors that parallel text put in one space: no map is needed."""
    identity = np.eye(source.vectors.shape[1], dtype=np.float32)
    as_given = Preparation("none", source.centre), Preparation("none", target.centre)
    first, second = project(source.vectors, target.vectors, as_given, Maps(identity, identity))
    return Alignment(first, second, signal, agreement=None)


def project(
    x: Floats, y: Floats, prepared: tuple[Preparation, Preparation], maps: Sequence[Floats | None]
) -> tuple[Projection, Projection]:
    """The source's and the target's side of an alignment, given their mapped unit vectors."""
    return _measured(x, y, list(map(Projection.unmeasured, prepared, maps)))


def _measured(x: Floats, y: Floats, sides: Sequence[Projection]) -> tuple[Projection, Projection]:
    forward, backward = nearest(x, y, NEAR, NEAR)
    first = sides[0].measured(rescored(x, y, forward.rows))
    return first, sides[1].measured(rescored(y, x, backward.rows))
