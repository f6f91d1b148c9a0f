"""From a pair's inputs to its sources. It takes what it has: parallel text, vectors and seeds."""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

from distbli.core.arrays import Pairs, WordPair
from distbli.core.directions import Direction
from distbli.core.language import Language
from distbli.execution.pool import Shared
from distbli.pipeline.ladder import Ladder
from distbli.pipeline.load import Library, Loaded
from distbli.pipeline.plan import Point
from distbli.pipeline.sources import Sources
from distbli.pipeline.work import Table, Work
from distbli.rank.sources.seeds import Seeds
from distbli.rank.translator import Translator
from distbli.store.records import Timing, fingerprint
from distbli.store.results import read_words
from distbli.store.schemas import SEEDS, TEXTS, Piece, WordList

_SURE_ENOUGH = 0.4  # for an entry of the text to seed the map, which bears some wrong seeds


@dataclass(frozen=True)
class Groundwork:
    """What all pairs of one language share. It pickles, so that a worker need not find it again."""

    table: Loaded | None
    text: Loaded | None
    loads: dict[Hashable, Any]  # for a library to adopt
    routes: dict[Hashable, Any]  # for a ladder
    owner: Piece  # with the next two, as in `Work`
    owned: dict[str, Timing]
    used: dict[str, Timing]


class Aligner:
    """Makes the sources of one point's pairs, which share their ladder."""

    def __init__(self, point: Point, library: Library) -> None:
        self._point, self._library, inputs = point, library, point.inputs
        self._ladder = Ladder(point.config, inputs.vectors, inputs.asked_with_vectors)

    async def lay_groundwork(self, work: Work, name: str, pairs: list[Direction]) -> Groundwork:
        """Read a language, index its text and tie it to the hub, as far as its `pairs` need it."""
        point, library, inputs = self._point, self._library, self._point.inputs
        table, text, routes = None, None, {}
        if with_text := next(filter(inputs.has_text, pairs), None):
            from distbli.pipeline import linking  # which loads numba

            text = (await linking.indexed(work, point, library, with_text))[with_text.index(name)]
        if with_vectors := list(filter(inputs.has_vectors, pairs)):
            read = await work.table(name)
            table = Loaded(read.fingerprint, read.words)
            is_seeded = all(point.seeded_as(pair) or inputs.has_text(pair) for pair in with_vectors)
            routes = await self._ladder.prepare(work, name, is_seeded)
        loads = library.loads.results([point.load_key(name)] if table else [])
        assert work.owner
        return Groundwork(table, text, loads, routes, work.owner, work.owned, work.used)

    def build_on(self, laid: Groundwork) -> None:
        """Take a language's groundwork as done."""
        self._library.loads.adopt(laid.loads)
        self._ladder.shared.adopt(laid.routes)

    async def sources(self, work: Work, pair: Direction) -> Sources:
        """Link the text with the seeds' help, and then map the vectors with the help of both."""
        point, library, inputs = self._point, self._library, self._point.inputs
        if point.config.method.space == "lsa":
            from distbli.pipeline.lsa_mapping import by_lsa  # which loads numba

            return Sources.of_map(await by_lsa(work, point, library, pair))

        tables = await work.tables(pair) if inputs.has_vectors(pair) else []
        vocabularies = [WordList("vectors", table.fingerprint) for table in tables]
        linked = None
        if inputs.has_text(pair):
            from distbli.pipeline import linking  # which loads numba

            texts = await linking.indexed(work, point, library, pair)
            in_texts = [WordList(TEXTS, text.key) for text in texts]
            seeds = await self._given_seeds(pair, vocabularies or in_texts)
            linked = await linking.linked(work, point, library, pair, texts, seeds or [])
        else:
            seeds = await self._given_seeds(pair, vocabularies)
        if linked and not tables:
            return replace(linked, seeds=await self._stored(seeds))

        from_text = await self._seeds_from(linked, work, tables) if linked else []
        mapped = await self._ladder.map(work, pair, _together(seeds, from_text))
        sources = Sources.of_map(mapped).with_text(linked) if linked else Sources.of_map(mapped)
        if seeds and mapped.seeds and point.config.method.seeds.is_experiment:
            seeds = await asyncio.to_thread(self._as_words, mapped.seeds, vocabularies)
        return replace(sources, seeds=await self._stored(seeds))

    async def _given_seeds(
        self, pair: Direction, vocabularies: list[WordList]
    ) -> list[WordPair] | None:
        if not self._point.seeded_as(pair):
            return None
        return await self._library.word_pairs(self._point, pair, "seeds", vocabularies)

    async def _seeds_from(self, linked: Sources, work: Work, tables: list[Table]) -> list[WordPair]:
        source, target = tables
        unit = linked.unit(self._point.config.method.ranking, _sure_pairs, source, target)
        return await work.compute("seeds", *unit)

    def _as_words(self, rows: Pairs, vocabularies: list[WordList]) -> list[WordPair]:
        source, target = (read_words(self._library.folder, listed) for listed in vocabularies)
        return [(source[a], target[b]) for a, b in zip(rows.source, rows.target, strict=True)]

    async def _stored(self, pairs: list[WordPair] | None) -> Shared | None:
        """Keep the seeds with the run, so that a look-up needs no file of the user's."""
        if not pairs:
            return None
        seeds, key = Seeds(pairs), fingerprint(pairs)
        await asyncio.to_thread(self._library.folder.write_record, SEEDS, key, seeds)
        return self._library.record(SEEDS, key, Seeds)


def _sure_pairs(translator: Translator, source: Language, target: Language) -> list[WordPair]:
    """The text's likely translations among the words that have vectors."""
    words = [term for term in translator.vocabulary if term in source.rows]
    best = translator.translate(words, 1)
    entries = zip(words, best.targets[:, 0], best.confidence[:, 0], strict=True)
    return [
        (word, translation)
        for word, translation, confidence in entries
        if confidence >= _SURE_ENOUGH and translation in target.rows
    ]


def _together(given: list[WordPair] | None, from_text: list[WordPair]) -> list[WordPair] | None:
    """The user's seeds, and the text's for other words. None if there are neither."""
    if not from_text:
        return given
    seeded = {word for word, _ in given or ()}
    return [*(given or ()), *(pair for pair in from_text if pair[0] not in seeded)]
