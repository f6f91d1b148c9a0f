"""The encode step, for `method.encoder`: each language goes through the model once, in shards."""

import asyncio
from dataclasses import replace
from functools import partial

import numpy as np

from distbli.align.projection import Alignment
from distbli.core.arrays import blocks
from distbli.core.once import Once
from distbli.execution.encoders import encode
from distbli.execution.units import Unit
from distbli.pipeline.memory import ENCODER
from distbli.pipeline.plan import Point
from distbli.pipeline.sources import Sources, StoredEncodings, shared_encodings
from distbli.pipeline.versions import unit_key
from distbli.pipeline.ways import uses_index
from distbli.pipeline.work import Work
from distbli.rank.encoder_space import encoder_alignment
from distbli.store.folder import RunFolder
from distbli.store.records import Computed
from distbli.store.results import read_words
from distbli.store.schemas import ENCODED, EncodedFiles, WordList

SHARD_WORDS = 2000
_Shard = tuple[str, Computed[None]]  # its key, and its time


def shard_key(model_key: str, words: list[str]) -> str:
    """The name under encoded/ of these words' encodings. Every pair and point finds them by it."""
    return unit_key("encode", "encode", model_key, words)


async def with_encodings(
    work: Work, point: Point, folder: RunFolder, sources: Sources, once: Once
) -> Sources:
    """The sources with the encodings of both languages, which are computed unless they are stored.

    `once` is the run's, so that a language's stored shards are not opened again for each pair.
    """

    async def shard_keys(listed: WordList) -> list[str]:
        find = partial(_shards, work, point, folder, listed)
        shards = await once((point.encoder_key, listed), find)
        for key, computed in shards:
            work.note(key, computed)
        return [key for key, _ in shards]

    # From one side only, so that the stored file is the same whichever direction asks.
    aligned, method = sources.as_aligned, point.config.method
    source_keys, target_keys = await asyncio.gather(*map(shard_keys, aligned.vocabularies))
    source, target = shared_encodings(folder, source_keys), shared_encodings(folder, target_keys)
    is_indexed = uses_index(method, min(aligned.outcome.source_words, aligned.outcome.target_words))
    function, *arguments = aligned.unit(
        method.ranking, encoder_alignment, source, target, is_indexed
    )
    key = unit_key(
        "encode",
        "encoder_alignment",
        aligned.key,
        method.retrieve,
        is_indexed,
        source_keys,
        target_keys,
    )
    compute = partial(work.cache.pool.call, "encode", function, arguments)
    computed = await work.cache.result(Unit(key, Alignment, compute, ENCODED), work.owner)
    files = EncodedFiles(source_keys, target_keys, key)
    encodings = StoredEncodings(source, target, work.note(key, computed), files)
    return replace(sources, encodings=encodings.reversed() if sources.is_reversed else encodings)


async def _shards(work: Work, point: Point, folder: RunFolder, listed: WordList) -> list[_Shard]:
    async def stored(words: list[str]) -> _Shard:
        arguments = point.config.method.ranking.encoder, words
        compute = partial(work.cache.pool.call, "encode", encode, arguments, gpu=True, need=ENCODER)
        unit = Unit(shard_key(point.encoder_key, words), np.ndarray, compute, ENCODED)
        computed = await work.cache.result(unit, work.owner)
        return unit.key, replace(computed, value=None)

    words = await asyncio.to_thread(read_words, folder, listed)
    return await asyncio.gather(*(stored(words[part]) for part in blocks(len(words), SHARD_WORDS)))
