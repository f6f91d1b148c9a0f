"""The rank step: from a shared space to the pieces of `dictionaries/`."""

from collections.abc import Callable
from typing import TypeVar

from distbli.core.arrays import Neighbours, Translations
from distbli.core.language import Language
from distbli.execution.pool import Shared
from distbli.pipeline import candidates, shards
from distbli.pipeline.candidates import shortlists
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.run_config import Config, DictionarySettings
from distbli.pipeline.work import Spent, Work
from distbli.rank.ranker import translate
from distbli.rank.space import Space
from distbli.search.csls import NEIGHBOURS
from distbli.store.dictionaries import COLUMNS, as_table
from distbli.store.records import fingerprint
from distbli.store.schemas import Files, Piece, encode_columns

T = TypeVar("T")
Views = dict[Piece, Mapped]  # one or both directions of a pair
Ranked = dict[Piece, Translations]


async def dictionaries(
    work: Work,
    config: Config,
    views: Views,
    ranked: Ranked,
    store: Callable[[Spent, list[Files]], T],
) -> T:
    """What `store` makes of the dictionaries of the `views`. `ranked` is from `in_shards`."""
    pieces = list(views)
    mapped = views[pieces[0]]
    if ranked:
        tables, best = (mapped.source, mapped.target), [ranked[piece] for piece in pieces]
        return await work.compute_and_store(
            store, "dictionary", _each_encoded, *tables, best, pieces
        )
    unit = mapped.in_space(config, _files, config.dictionary, pieces)
    return await work.compute_and_store(store, "dictionary", *unit)


def _files(space: Space, settings: DictionarySettings, pieces: list[Piece]) -> list[Files]:
    files: list[Files] = []
    for piece, found in zip(pieces, shortlists(space, settings), strict=False):
        best = translate(space, space.top(settings.max_words), settings.top_k, found=found)
        files.append(_encoded(space.source.language, space.target.language, best, piece))
        space = space.reversed()
    return files


def _encoded(source: Language, target: Language, best: Translations, piece: Piece) -> Files:
    table = as_table(source.words[: len(best.rows)], target.words, *best)
    columns = {name: table[name] for name in COLUMNS}
    return {"dictionaries": encode_columns("dictionaries", piece, columns)}


def _is_sharded(config: Config, mapped: Mapped) -> bool:
    """A short dictionary needs few words of the way back, and finds those in one unit."""
    is_long = (config.dictionary.max_words or mapped.source.words) > shards.SHARD_WORDS
    is_usual = not config.method.has_plug_in_retrieval
    return mapped.alignment.target.cells is not None and is_long and is_usual


async def in_shards(work: Work, config: Config, wanted: Views) -> Ranked:
    """The translations of every word of a large pair. Empty where one unit will do."""
    mapped = next(iter(wanted.values()), None)
    if mapped is None or not _is_sharded(config, mapped):
        return {}
    views, settings = [mapped, mapped.reversed()], config.dictionary
    found = await candidates.in_shards(work, config, views)
    back = [one.first(NEIGHBOURS) for one in found[::-1]]
    shared = [Shared(fingerprint(one), lambda one=one: one) for one in back]  # type: ignore[misc]

    async def shard(side: int, part: slice) -> Translations:
        own = Neighbours(found[side].rows[part], found[side].scores[part])
        unit = views[side].in_space(config, _ranked, part, settings.top_k, own, shared[side])
        return await work.compute("dictionary", *unit)

    counts = [min(view.source.words, settings.max_words or view.source.words) for view in views]
    best = await shards.by_side(counts[: len(wanted)], shard)
    return {piece: Translations(*own) for piece, own in zip(wanted, best, strict=True)}


def _each_encoded(
    source: Language, target: Language, best: list[Translations], pieces: list[Piece]
) -> list[Files]:
    return list(map(_encoded, (source, target), (target, source), best, pieces))


def _ranked(space: Space, part: slice, k: int, own: Neighbours, back: Neighbours) -> Translations:
    return translate(space, space.top(None).part(part), k, found=(own, back))
