"""The encode step, for `method.encoder`: each language goes through the model once, in shards."""

import asyncio
from dataclasses import replace
from functools import partial

import numpy as np

from distbli.align.projection import Alignment
from distbli.core.arrays import blocks
from distbli.core.once import Once
from distbli.execution.encoders import encode, pinned
from distbli.execution.pool import Shared
from distbli.execution.units import Unit
from distbli.pipeline.mapping import Encodings, Mapped
from distbli.pipeline.memory import ENCODER
from distbli.pipeline.plan import Point
from distbli.pipeline.stored import read_encodings
from distbli.pipeline.versions import unit_key
from distbli.pipeline.work import Table, Work
from distbli.rank.encoder_space import encoder_alignment
from distbli.store.folder import RunFolder
from distbli.store.records import Computed, fingerprint
from distbli.store.results import read_words
from distbli.store.schemas import ENCODED, EncodedFiles

SHARD_WORDS = 2000
_Shard = tuple[str, Computed[None]]  # its key, and its time


def shard_key(model_key: str, words: list[str]) -> str:
    """The name under encoded/ of these words' encodings. Every pair and point finds them by it."""
    return unit_key("encode", "encode", model_key, words)


async def with_encodings(
    work: Work, point: Point, folder: RunFolder, mapped: Mapped, once: Once
) -> Mapped:
    """The pair with the encodings of both languages, which are computed unless they are stored.

    `once` is the run's, so that a language's stored shards are not opened again for each pair.
    """

    async def shard_keys(table: Table) -> list[str]:
        find = partial(_shards, work, point, folder, table)
        shards = await once((point.encoder_key, table.fingerprint), find)
        for key, computed in shards:
            work.note(key, computed)
        return [key for key, _ in shards]

    keys = await asyncio.gather(shard_keys(mapped.source), shard_keys(mapped.target))
    loads = [partial(read_encodings, folder, own) for own in keys]
    tables = [Shared(fingerprint(own), load, load) for own, load in zip(keys, loads, strict=True)]
    # From one side only, so that the stored file is the same whichever direction asks.
    turned = mapped.reversed() if mapped.is_reversed else mapped
    unit = turned.in_space(
        point.config, encoder_alignment, *tables[:: -1 if mapped.is_reversed else 1]
    )
    key = unit_key(
        "encode", "encoder_alignment", mapped.key, point.config.method.retrieve, sorted(keys)
    )
    compute = partial(work.cache.pool.call, "encode", unit[0], unit[1:])
    computed = await work.cache.result(Unit(key, Alignment, compute, ENCODED), work.owner)
    found = work.note(key, computed)
    files = EncodedFiles(keys[0], keys[1], key)
    seen = found.reversed() if mapped.is_reversed else found
    return replace(mapped, encodings=Encodings(tables[0], tables[1], seen, files))


async def _shards(work: Work, point: Point, folder: RunFolder, table: Table) -> list[_Shard]:
    async def stored(words: list[str]) -> _Shard:
        arguments = pinned(point.config.method.encoder), words
        compute = partial(work.cache.pool.call, "encode", encode, arguments, gpu=True, need=ENCODER)
        unit = Unit(shard_key(point.encoder_key, words), np.ndarray, compute, ENCODED)
        computed = await work.cache.result(unit, work.owner)
        return unit.key, replace(computed, value=None)

    words = await asyncio.to_thread(read_words, folder, table.fingerprint)
    return await asyncio.gather(*(stored(words[part]) for part in blocks(len(words), SHARD_WORDS)))
