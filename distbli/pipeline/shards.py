"""A pair of large vocabularies: each side gets an index, and its words are searched in shards."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from distbli.align.finish import NEAR, Learned, complete
from distbli.align.projection import Alignment, Projection
from distbli.core.arrays import Cells, Floats, blocks
from distbli.core.language import Language
from distbli.execution.pool import Keep
from distbli.pipeline.translators import kept_sides
from distbli.pipeline.work import Table, Work
from distbli.search.neighbours import Indexed, nearest, roughly_nearest
from distbli.store.records import Timing

SHARD_WORDS = 20_000
_MOST_SHARDS = 32  # of a side. Each further worker must first map both tables.


def parts(words: int) -> list[slice]:
    """The shards of a side that has this many words."""
    return blocks(words, max(SHARD_WORDS, math.ceil(words / _MOST_SHARDS)))


async def by_side(
    counts: Sequence[int], unit: Callable[[int, slice], Awaitable[Sequence[np.ndarray]]]
) -> list[list[np.ndarray]]:
    """For each side, the arrays of `unit(side, shard)`, joined over all shards of its words.

    `counts` holds each side's number of words. The sides take turns, so that on two workers each
    tends to need the index of one side only.
    """
    shards = [(side, part) for side, count in enumerate(counts) for part in parts(count)]
    shards.sort(key=lambda shard: shard[1].start / counts[shard[0]])
    results = await asyncio.gather(*(unit(side, part) for side, part in shards))
    of_side: list[list[Sequence[np.ndarray]]] = [[] for _ in counts]
    for (side, _), result in zip(shards, results, strict=True):
        of_side[side].append(result)
    return [[np.concatenate(arrays) for arrays in zip(*found, strict=True)] for found in of_side]


async def learned(
    work: Work, learn: Callable[..., Learned], source: Table, target: Table, *more: Any
) -> Learned:
    """What `learn(source, target, *more)` gives. Meanwhile an idle worker gets ready to search."""
    arguments = source, target, *more

    async def compute(keep: Keep | None) -> tuple[Learned, Timing]:
        pool = work.cache.pool
        units = [pool.call("finish", learn, arguments, keep=keep)]
        if pool.idle > 1:
            units.append(pool.call("index", _get_ready, (source, target)))
        return (await asyncio.gather(*units))[0]

    _, found = await work.record("map", "finish", learn, *arguments, compute=compute)
    return found


def _get_ready(*languages: Language) -> None:
    """Have this worker load the search, and the tables of words that each language caches."""
    for language in languages:
        nearest(language.top(NEAR), language.top(NEAR), 1, backend="symmetric")
        _ = language.rows, language.spellings


async def completed(
    work: Work, source: Table, target: Table, learned: Learned, chance: float
) -> tuple[str, Alignment]:
    """The key and the alignment that `finish.complete` gives, with an index for each side."""

    async def compute(keep: Keep | None) -> tuple[Alignment, Timing]:
        first, second = learned.source, learned.target
        source_cells, target_cells = await asyncio.gather(
            *(work.compute("index", _cells, source, target, first, second, side) for side in (0, 1))
        )
        first = structs.replace(first, cells=source_cells)
        second = structs.replace(second, cells=target_cells)
        search = partial(work.compute, "search", _hubness, source, target, first, second)
        of_source, of_target = await by_side((source.words, target.words), search)
        measured = replace(
            learned,
            source=structs.replace(first, hubness=of_source[0], closest=of_source[1]),
            target=structs.replace(second, hubness=of_target[0], closest=of_target[1]),
        )
        arguments = source, target, measured, chance
        return await work.cache.pool.call("finish", complete, arguments, keep=keep)

    return await work.map_record(complete, source, target, learned, chance, compute=compute)


def _cells(
    source: Language, target: Language, first: Projection, second: Projection, side: int
) -> Cells:
    from distbli.search.cells import divide  # the driver does without numba

    both = kept_sides(source, target, first, second)
    return divide(both[side].vectors, both[1 - side].vectors)


def _hubness(
    source: Language,
    target: Language,
    first: Projection,
    second: Projection,
    side: int,
    part: slice,
) -> tuple[Floats, Floats]:
    """The hubness of some words of one side, and their cosine to the nearest of the other."""
    both = kept_sides(source, target, first, second)
    x, y = both[side].vectors[part], both[1 - side].searched
    assert isinstance(y, Indexed)
    found = both[side].projection.measured(roughly_nearest(x, y, NEAR))
    return found.hubness, found.closest
