"""Measure a way of mapping: learn the map from most of the seeds, and translate the others."""

from dataclasses import replace

import numpy as np

from distbli.align import finish, starts
from distbli.align.settings import Finishing
from distbli.align.stages import Params
from distbli.align.verdict import HeldOut
from distbli.core.arrays import Pairs
from distbli.core.language import Language
from distbli.rank.ranker import rank
from distbli.rank.retrieval import Retrieval
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Space

_EVERY = 4  # of this many seed words, one is held out
_FEWEST_HELD_OUT = 10
_WORDS = 30_000  # of each table, so that large ones need no index here


def measure(
    source: Language,
    target: Language,
    seeds: Pairs,
    settings: Finishing,
    chance: float,
    params: Params | None = None,
    quick: bool = False,
) -> HeldOut | None:
    """How a map that is finished with these settings does on seeds that it has not seen.

    None if the seeds are too few to tell. The last three arguments are those of `finish.finish`.
    """
    source, target = _frequent(source), _frequent(target)
    seeds = seeds.where((seeds.source < _WORDS) & (seeds.target < _WORDS))
    held_rows = held_out_rows(source, target, seeds)
    if len(held_rows) < _FEWEST_HELD_OUT:
        return None
    training = seeds.where(~np.isin(seeds.source, held_rows))
    start = starts.from_pairs("seeds", source, target, training)
    alignment = finish.finish(source, target, start, training, settings, chance, params, quick)
    mapped = MapSource(Space.of(source, target, alignment, Retrieval(spelling=settings.spelling)))
    seeded = set(zip(source.word_array[seeds.source], target.word_array[seeds.target], strict=True))
    right, expected = 0, 0.0
    for candidates in mapped.candidates(source.word_array[held_rows].tolist(), 1):
        best = rank(candidates, 1)
        right += len(seeded.intersection(zip(best.terms, best.targets[:, 0], strict=True)))
        expected += float(best.confidence.sum())
    return HeldOut(words=len(held_rows), right=right, expected=expected)


def held_out_rows(source: Language, target: Language, seeds: Pairs) -> np.ndarray:
    """Every fourth source word of the seeds, from the frequent to the rare.

    A word that is seeded as itself is never among them: spelling finds that without any map.
    """
    is_copy = source.word_array[seeds.source] == target.word_array[seeds.target]
    return np.setdiff1d(seeds.source, seeds.source[is_copy])[::_EVERY]


def _frequent(language: Language) -> Language:
    return replace(language, words=language.words[:_WORDS], vectors=language.vectors[:_WORDS])
