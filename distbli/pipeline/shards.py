"""A pair of large vocabularies: each side gets an index, and its words are searched in shards."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np
from msgspec import structs

from distbli.align.finish import NEAR, Learned, complete
from distbli.align.projection import Alignment, Projection
from distbli.core.arrays import Floats, blocks
from distbli.core.language import Language
from distbli.execution.pool import Keep
from distbli.pipeline import spaces
from distbli.pipeline.method import Method
from distbli.pipeline.work import Table, Work
from distbli.search.neighbours import Cells, Indexed, nearest, rescored
from distbli.store.records import Timing

INDEXED_WORDS = 30_000  # on both sides. Up to here one full product for both ways is as quick.
SHARD_WORDS = 20_000
_MOST_SHARDS = 32  # of a side. Each further worker must first map both tables.
# A missed neighbour is replaced by the next one, which hardly moves a mean of ten.
_HUBNESS_EFFORT = 0.5


def needs_index(method: Method, source: Table, target: Table) -> bool:
    """Whether the pair is searched through an index, and in shards."""
    return method.search == "auto" and min(source.words, target.words) > INDEXED_WORDS


async def by_side(
    counts: Sequence[int], unit: Callable[[int, slice], Awaitable[Sequence[np.ndarray]]]
) -> list[list[np.ndarray]]:
    """For each side, the arrays of `unit(side, shard)` over all shards of its `counts` words.

    The sides take turns, so that on two workers each tends to need the index of one.
    """
    each = [
        [(side, part) for part in blocks(count, max(SHARD_WORDS, -(-count // _MOST_SHARDS)))]
        for side, count in enumerate(counts)
    ]
    turns = list(filter(None, chain(*zip_longest(*each))))
    results = await asyncio.gather(*(unit(*turn) for turn in turns))
    parts = [
        [result for (side, _), result in zip(turns, results, strict=True) if side == own]
        for own in range(len(counts))
    ]
    return [list(map(np.concatenate, zip(*own, strict=True))) for own in parts]


async def learned(work: Work, learn: Callable[..., Learned], *arguments: Any) -> Learned:
    """What `learn` makes of two tables and more. Meanwhile an idle worker gets ready for them."""

    async def compute(keep: Keep | None) -> tuple[Learned, Timing]:
        pool = work.cache.pool
        units = [pool.call("finish", learn, arguments, keep=keep)]
        units += [pool.call("index", _get_ready, arguments[:2])] if pool.idle > 1 else []
        return (await asyncio.gather(*units))[0]

    return (await work.kept("map", "finish", learn, *arguments, compute=compute))[1]


def _get_ready(*languages: Language) -> None:
    """Have this worker load the search, and the tables of words that each language caches."""
    for language in languages:
        nearest(language.top(NEAR), language.top(NEAR), 1, backend="symmetric")
        _ = language.rows, language.romanised


async def completed(
    work: Work, source: Table, target: Table, learned: Learned, chance: float
) -> tuple[str, Alignment]:
    """The key and the alignment that `finish.complete` gives, with an index for each side."""

    async def compute(keep: Keep | None) -> tuple[Alignment, Timing]:
        sides = [learned.source, learned.target]

        def unit(stage: str, function: Callable[..., Any], *more: Any) -> Awaitable[Any]:
            return work.unkept(stage, function, source, target, *sides, *more)

        cells = await asyncio.gather(*(unit("index", _cells, side) for side in (0, 1)))
        sides = [structs.replace(side, cells=own) for side, own in zip(sides, cells, strict=True)]
        found = await by_side(
            (source.words, target.words), lambda *shard: unit("search", _crowding, *shard)
        )
        first, second = (
            structs.replace(side, hubness=hubness, closest=closest)
            for side, (hubness, closest) in zip(sides, found, strict=True)
        )
        arguments = source, target, replace(learned, source=first, target=second), chance
        return await work.cache.pool.call("finish", complete, arguments, keep=keep)

    unit = complete, source, target, learned, chance
    return await work.kept("map", "finish", *unit, place="maps", compute=compute)


def _cells(
    source: Language, target: Language, first: Projection, second: Projection, side: int
) -> Cells:
    from distbli.search.cells import divide  # the driver does without numba

    both = spaces.sides(source, target, first, second)
    return divide(both[side].vectors, both[1 - side].vectors)


def _crowding(
    source: Language,
    target: Language,
    first: Projection,
    second: Projection,
    side: int,
    part: slice,
) -> tuple[Floats, Floats]:
    """The hubness of some words of one side, and their cosine to the nearest of the other."""
    both = spaces.sides(source, target, first, second)
    x, y = both[side].vectors[part], both[1 - side].searched
    assert isinstance(y, Indexed)
    rows = nearest(x, replace(y, effort=_HUBNESS_EFFORT), NEAR).forward.rows
    found = both[side].projection.measured(rescored(x, y.vectors, rows))
    return found.hubness, found.closest
