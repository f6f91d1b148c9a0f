"""The ladder from two tables of vectors to their map: choose a way, and try until a map passes."""

import asyncio
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from distbli.align import finish, joint, verdict
from distbli.align.settings import Finishing
from distbli.align.signal import chance_level
from distbli.align.stages import params_of
from distbli.core.arrays import Pairs, WordPair
from distbli.core.directions import Direction
from distbli.core.once import Once
from distbli.pipeline import shards, ways
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.routes import Router, unless_unusable
from distbli.pipeline.run_config import Config
from distbli.pipeline.start import only_attempt, restart_rows, seed_rows
from distbli.pipeline.trial import Trial, Tried
from distbli.pipeline.verdict import verdict_on
from distbli.pipeline.ways import JOINED, Way
from distbli.pipeline.work import Work
from distbli.rank import held_out


class _HubMap(NamedTuple):
    """What a joined pair needs of one language's finished map with the hub."""

    half: joint.Half
    chance: float  # of the language with itself
    via: tuple[str, ...]


class Ladder:
    """Maps the `directions` of one config. They share the hub, and all work with it."""

    def __init__(
        self, config: Config, languages: Collection[str], directions: Sequence[Direction]
    ) -> None:
        self._config, self._method = config, config.method
        self._finishing: Finishing = config.method.part(Finishing)
        self.shared = Once()  # the hub, the legs, and each language's map with the hub
        self._router = Router(config, languages, directions, self.shared)

    async def prepare(self, work: Work, name: str, is_seeded: bool) -> dict[Hashable, Any]:
        """Find what all pairs of a language share, for another ladder's `shared` to adopt.

        A language that `is_seeded` in all its pairs seldom takes a route, so none is sought.
        """
        hub, keys = await self._router.hub(work), list[Hashable]([ways.HUB])
        if hub and hub != name and not is_seeded:
            table, hub_table = await work.tables((name, hub))
            way = ways.choose_way(self._method, table.words, hub_table.words, is_seeded=False)
            if way.route == "joined":
                await self._hub_map_once(work, name, hub)
                keys.append((JOINED, name))
            keys += await self._router.find_legs(work, name, hub)
        return self.shared.results(keys)

    async def map(self, work: Work, pair: Direction, seed_words: list[WordPair] | None) -> Mapped:
        """The pair's map with its verdict: the first map that passes.

        If none does, it is the map from the seeds, or without seeds that of the best start.
        """
        source, target = await work.tables(pair)
        seeds = await seed_rows(work, self._config, source, target, seed_words)
        hub = await self._router.hub(work)
        way = ways.choose_way(
            self._method,
            words=min(source.words, target.words),
            hub_words=None if hub is None or hub in pair else (await work.table(hub)).words,
            is_seeded=seeds is not None,
        )
        if hub and JOINED in ways.tries(self._method, way):
            joined = await self._joined(work, pair, hub, way)
            if joined and joined.verdict.spaces_match:
                return joined
        trial = await self._router.new_trial(work, pair, seeds)
        # Beside a hub, a full search is left to the second round: few pairs need one.
        await self._router.first_round(trial, way, is_brief=way.route != "direct")
        chosen, mapped = await self._first_to_pass(trial, way)
        if chosen is trial.from_seeds and not mapped.verdict.spaces_match:
            mapped = await self._measured_by_seeds(trial, chosen, way, mapped)
        return replace(mapped, restarts=restart_rows(trial, chosen))

    async def _first_to_pass(self, trial: Trial, way: Way) -> tuple[Tried, Mapped]:
        """Finish the first round's best attempt, and if its map fails, those of the second."""
        # Between starts that all fail, noise decides the signal, while the seeds are known pairs.
        fallback = trial.from_seeds or trial.best
        first = trial.best if trial.is_promising else fallback
        maps = {first: await self._finished(trial, first, way)}
        if maps[first].verdict.spaces_match:
            return first, maps[first]
        async for tried in self._router.second_round(trial, way):
            if tried and tried not in maps and tried.signal >= verdict.WORTH_FINISHING_SIGNAL:
                maps[tried] = await self._finished(trial, tried, way)
                if maps[tried].verdict.spaces_match:
                    return tried, maps[tried]
        return fallback, maps.get(fallback) or await self._finished(trial, fallback, way)

    async def _measured_by_seeds(
        self, trial: Trial, from_seeds: Tried, way: Way, failed: Mapped
    ) -> Mapped:
        """Let held-out seeds judge a failed map, and choose whether it keeps its self-learning."""
        settings, mapped = self._finishing, failed
        measured = await self._held_out(trial, way, settings)
        if measured is None:
            return failed
        if settings.refine == "grow":  # where most of a map's pairs are wrong, it learns those
            seeds_only = replace(settings, refine="none", contrastive=False)
            without_learning = await self._held_out(trial, way, seeds_only)
            if without_learning and without_learning.right > measured.right:
                measured = without_learning
                mapped = await self._finished(trial, from_seeds, way, seeds_only)
        if mapped.verdict.spaces_match:
            return mapped
        return replace(mapped, verdict=verdict.judge_weak(mapped.verdict, measured))

    async def _held_out(
        self, trial: Trial, way: Way, settings: Finishing
    ) -> verdict.HeldOut | None:
        params = params_of(settings.finishing_stages, self._method.params)
        _, measured = await trial.work.record(
            "verdict",
            "finish",
            held_out.measure,
            trial.source,
            trial.target,
            trial.seeds,
            settings,
            trial.chance,
            params,
            way.is_quick,
        )
        return measured

    async def _finished(
        self, trial: Trial, tried: Tried, way: Way, settings: Finishing | None = None
    ) -> Mapped:
        """Refine one attempt into a map, as the method or other `settings` say, and judge that."""
        work, source, target = trial.work, trial.source, trial.target
        settings = settings or self._finishing
        start, seeds = tried.attempt, trial.seeds or Pairs.of([], [])
        params = params_of(settings.finishing_stages, self._method.params)
        if way.is_indexed:
            learned = await shards.learned(
                work, finish.learn, source, target, start, seeds, settings, params, way.is_quick
            )
            key, alignment = await shards.completed(work, source, target, learned, trial.chance)
        else:
            key, alignment = await work.map_record(
                finish.finish,
                source,
                target,
                start,
                seeds,
                settings,
                trial.chance,
                params,
                way.is_quick,
            )
        found = await verdict_on(
            work, self._config, trial.pair, alignment, seeds, tried.sound_route
        )
        return Mapped(
            source=source,
            target=target,
            alignment=alignment,
            verdict=found,
            key=key,
            way=way.name,
            start=start.start,
            via=tried.via,
            seeds=trial.seeds,
        )

    async def _joined(self, work: Work, pair: Direction, hub: str, way: Way) -> Mapped | None:
        """The map that follows from both languages' maps with the hub; None if either failed."""
        first, second = await asyncio.gather(
            *(self._hub_map_once(work, name, hub) for name in pair)
        )
        if first is None or second is None:
            return None
        source, target = await work.tables(pair)
        settings = self._finishing
        if way.is_indexed:
            learning = shards.learned(
                work, joint.learn_joined, source, target, first.half, second.half, settings
            )
            measuring = work.cached("signal", chance_level, source, target)
            learned, chance = await asyncio.gather(learning, measuring)
            key, alignment = await shards.completed(work, source, target, learned, chance)
        else:
            chance = joint.rough_chance(first.chance, second.chance)
            key, alignment = await work.map_record(
                joint.finish_joined, source, target, first.half, second.half, settings, chance
            )
        found = await verdict_on(work, self._config, pair, alignment, seeds=Pairs.of([], []))
        via = (*first.via, hub, *second.via[::-1])
        return Mapped(
            source=source,
            target=target,
            alignment=alignment,
            verdict=found,
            key=key,
            way=way.name,
            start=JOINED,
            via=via,
            restarts=only_attempt(JOINED, alignment.signal, via),
        )

    async def _hub_map_once(self, work: Work, name: str, hub: str) -> _HubMap | None:
        return await self.shared(
            (JOINED, name), lambda: unless_unusable(self._hub_map(work, name, hub))
        )

    async def _hub_map(self, work: Work, name: str, hub: str) -> _HubMap | None:
        pair, table = self._method.aligned_as((name, hub), seeded=False), await work.table(name)
        mapped, chance = await asyncio.gather(
            self.map(work, pair, seed_words=None), work.cached("signal", chance_level, table, table)
        )
        if not mapped.verdict.spaces_match:
            return None
        alignment, via = mapped.alignment, mapped.via
        if pair[0] == hub:
            alignment, via = alignment.reversed(), via[::-1]
        _, half = await work.record(
            "map",
            "route",
            joint.half_of,
            table,
            await work.table(hub),
            alignment,
            self._finishing,
        )
        return _HubMap(half, chance, via)
