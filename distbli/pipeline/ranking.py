"""The rank step: from a pair's sources to the pieces of `dictionaries/`."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import pyarrow as pa

from distbli.core.arrays import Neighbours
from distbli.execution.pool import Shared
from distbli.pipeline import shards
from distbli.pipeline.run_config import Config, DictionarySettings
from distbli.pipeline.sources import Sources
from distbli.pipeline.work import Spent, Work
from distbli.rank.shortlists import ranked_shortlist
from distbli.rank.sources.vectors import Searched
from distbli.rank.translator import Translator
from distbli.search.csls import NEIGHBOURS
from distbli.store.dictionaries import as_table, encode_dictionary
from distbli.store.records import fingerprint
from distbli.store.schemas import Files, Piece

T = TypeVar("T")
Views = dict[Piece, Sources]  # one or both directions of a pair
Ranked = dict[Piece, pa.Table]


async def dictionaries(
    work: Work,
    config: Config,
    views: Views,
    ranked: Ranked,
    store: Callable[[Spent, list[Files]], T],
) -> T:
    """What `store` makes of the dictionaries of the `views`. `ranked` is from `in_shards`."""
    pieces = list(views)
    if ranked:
        return await work.compute_and_store(
            store, "dictionary", _encoded, [ranked[p] for p in pieces], pieces
        )
    unit = views[pieces[0]].unit(config.method.ranking, _files, config.dictionary, pieces)
    return await work.compute_and_store(store, "dictionary", *unit)


def _files(
    translator: Translator, settings: DictionarySettings, pieces: list[Piece]
) -> list[Files]:
    if mapped := translator.map:
        words = max(len(mapped.space.source.words), len(mapped.space.target.words))
        if settings.max_words is None or settings.max_words >= words:
            translator = replace(translator, map=mapped.searched_in_full(settings.top_k))
    tables = [
        as_table(view.translate(view.vocabulary[: settings.max_words], settings.top_k))
        for view in [translator, translator.reversed()][: len(pieces)]
    ]
    return _encoded(tables, pieces)


def _encoded(tables: list[pa.Table], pieces: list[Piece]) -> list[Files]:
    both = zip(pieces, tables, strict=True)
    return [{"dictionaries": encode_dictionary(piece, table)} for piece, table in both]


def _is_sharded(config: Config, sources: Sources) -> bool:
    """A short dictionary needs few words of the way back, and finds those in one unit."""
    if not sources.map or config.method.has_plug_in_retrieval:
        return False
    is_long = (config.dictionary.max_words or sources.map.source.words) > shards.SHARD_WORDS
    return is_long and sources.map.alignment.target.cells is not None


async def in_shards(work: Work, config: Config, wanted: Views) -> Ranked:
    """The translations of every word of a large pair. Empty where one unit will do."""
    sources = next(iter(wanted.values()), None)
    if sources is None or not _is_sharded(config, sources):
        return {}
    views = [sources, sources.reversed()]
    settings, ranking = config.dictionary, config.method.ranking

    async def search(side: int, part: slice) -> Neighbours:
        unit = views[side].unit(ranking, _shortlists, part, settings.top_k)
        return await work.compute("dictionary", *unit)

    sizes = [view.outcome.source_words for view in views]
    found = [Neighbours(rows, scores) for rows, scores in await shards.by_side(sizes, search)]
    ways_back = [_shared(shortlists.first(NEIGHBOURS)) for shortlists in reversed(found)]

    async def rank_side(side: int) -> pa.Table:
        units = [
            views[side].unit(
                ranking, _ranked, part, settings.top_k, found[side].part(part), ways_back[side]
            )
            for part in shards.parts(min(sizes[side], settings.max_words or sizes[side]))
        ]
        if sources.text or sources.seeds:
            units.append(views[side].unit(ranking, _beyond_the_map, settings))
        tables = await asyncio.gather(*(work.compute("dictionary", *unit) for unit in units))
        return pa.concat_tables(tables)

    tables = await asyncio.gather(*map(rank_side, range(len(wanted))))
    return dict(zip(wanted, tables, strict=True))


def _shared(shortlists: Neighbours) -> Shared:
    return Shared(fingerprint(shortlists), lambda: shortlists)


def _shortlists(translator: Translator, part: slice, k: int) -> Neighbours:
    assert translator.map
    space = translator.map.space
    return ranked_shortlist(space, space.top(None).part(part), k)


def _ranked(
    translator: Translator, part: slice, k: int, shortlists: Neighbours, back: Neighbours
) -> pa.Table:
    assert translator.map
    searched = replace(translator.map, searched=Searched(shortlists, back, part.start))
    return as_table(replace(translator, map=searched).translate(searched.vocabulary[part], k))


def _beyond_the_map(translator: Translator, settings: DictionarySettings) -> pa.Table:
    """The entries of the terms that only the text or the seeds have."""
    terms = translator.vocabulary[len(translator.main.vocabulary) : settings.max_words]
    return as_table(translator.translate(terms, settings.top_k))
