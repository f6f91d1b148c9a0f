"""The attempts of one pair, and how each start makes them: at once, or in waves of restarts."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from distbli.align import starts, verdict
from distbli.align.anneal import SCHEDULES
from distbli.align.spectral import spectral_seeds
from distbli.align.stages import params_of
from distbli.align.starts import Attempt
from distbli.core.arrays import Floats, Pairs, blocks
from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.pipeline.run_config import Config
from distbli.pipeline.work import Table, Work

BRIEF_RESTARTS = 2
_SHARD_WORDS = 500  # of spectral features
Ahead = Callable[[], Awaitable[object]]  # computes units that a later try then finds done


class Route(NamedTuple):
    """A chain of languages, and the word pairs that join each to the next."""

    tables: tuple[Table, ...]
    legs: list[Pairs]


@dataclass(frozen=True)
class Tried:
    """An attempt with its signal. Two that came out the same are equal."""

    attempt: Attempt = field(compare=False)
    outcome: tuple[object, ...]
    signal: float  # 0 where it was not measured
    via: tuple[str, ...]  # the languages that it went through
    sound_route: Route | None = field(compare=False)  # if both legs are good enough to vouch


async def from_stage(
    work: Work, config: Config, name: str, source: Table, target: Table
) -> Attempt:
    """The attempt of a start that needs no restarts and no seeds, such as `identical`."""
    params = params_of([("start", name)], config.method.params)
    return await work.cached("start", starts.from_stage, name, source, target, params)


@dataclass
class Trial:
    """Everything that has been tried for one pair."""

    work: Work
    config: Config
    pair: Direction
    source: Table
    target: Table
    seeds: Pairs | None  # the user's
    chance: float  # the pair's `signal.chance_level`
    is_hurried: bool  # whether to compute what may not be needed, so as to wait less
    attempts: list[Tried] = field(default_factory=list)
    refusal: InputError | None = None  # why a start could not begin

    @property
    def best(self) -> Tried:
        """The attempt with the best signal; of equal ones, the first."""
        if not self.attempts:
            raise self.refusal or InputError("no start applies to this pair")
        return max(self.attempts, key=lambda tried: tried.signal)

    @property
    def from_seeds(self) -> Tried | None:
        """The attempt that began with the user's seeds, if there is one."""
        return next((tried for tried in self.attempts if tried.attempt.start == "seeds"), None)

    @property
    def signal(self) -> float:
        """The best signal so far; 0 without any attempt."""
        return self.best.signal if self.attempts else 0.0

    @property
    def is_promising(self) -> bool:
        """Whether the best attempt should be finished before anything else is tried."""
        return self.signal >= verdict.PROMISING_SIGNAL

    def add(
        self, attempts: list[Attempt], via: tuple[str, ...] = (), sound_route: Route | None = None
    ) -> Tried | None:
        """Note those of the `attempts` that are new, and return the best of them all."""
        found = []
        for attempt in attempts:
            outcome = attempt.start, attempt.k, attempt.loss
            found.append(Tried(attempt, outcome, attempt.objective / self.chance, via, sound_route))
        self.attempts += [tried for tried in found if tried not in self.attempts]
        return max(found, key=lambda tried: tried.signal, default=None)

    async def start(
        self, name: str, is_brief: bool = False, next_try: Ahead | None = None
    ) -> Tried | None:
        """Try the start of this name, and return its best attempt if it makes any.

        A try that `is_brief` anneals at most `BRIEF_RESTARTS` times. A hurried one whose first
        restart is weak computes the `next_try` beside the other restarts.
        """
        if name == "anneal":
            restarts = self.config.method.anneal.restarts
            limit = min(restarts, BRIEF_RESTARTS) if is_brief else restarts
            return self.add(await self._anneal(limit, next_try))
        if name == "greedy":
            return self.add(await self._greedy())
        if name == "seeds":
            return self.add(await self._seeded())
        return self.add(await self._from_stage(name))

    async def _seeded(self) -> list[Attempt]:
        if self.seeds is None:
            return []
        attempt = await self.work.cached(
            "start", starts.from_pairs, "seeds", self.source, self.target, self.seeds
        )
        return [attempt]

    async def _from_stage(self, name: str) -> list[Attempt]:
        try:
            attempt = await from_stage(self.work, self.config, name, self.source, self.target)
        except InputError as error:
            self.refusal = error
            return []
        return [attempt]

    async def _anneal(self, restarts: int, next_try: Ahead | None) -> list[Attempt]:
        """Restarts until one is strong, in waves of 1, 1, 2, 4... on any number of workers."""
        attempts: list[Attempt] = []
        hurry_from = 1 if restarts > BRIEF_RESTARTS else 0
        while (done := len(attempts)) < restarts:
            if self.is_hurried and done == hurry_from:  # the later waves then find theirs done
                rest = map(self._anneal_once, range(done, restarts))
                ahead = [next_try()] if next_try else []
                await asyncio.gather(*rest, *ahead, return_exceptions=True)
            wave = range(done, min(max(1, 2 * done), restarts))
            attempts += await asyncio.gather(*map(self._anneal_once, wave))
            best_signal = max(attempt.objective for attempt in attempts) / self.chance
            if best_signal >= verdict.STRONG_SIGNAL:
                break
        return attempts

    async def _anneal_once(self, restart: int) -> Attempt:
        schedule, words = SCHEDULES[restart % len(SCHEDULES)], self.config.method.anneal.words
        seeds = None
        if schedule.k:
            seeds = await self._spectral_seeds(
                words, schedule.k, sigma_squared=1.0, normalised=True
            )
        seed = self.config.seed, restart
        return await self.work.cached(
            "restart", starts.annealed, self.source, self.target, words, schedule, seeds, seed
        )

    async def _greedy(self) -> list[Attempt]:
        """All restarts for every k. The least loss wins, and only that one gets a signal."""
        by_k = await asyncio.gather(*map(self._greedy_restarts, self.config.method.greedy.k))
        attempts = [attempt for restarts in by_k for attempt in restarts]
        least = min(range(len(attempts)), key=lambda at: attempts[at].loss)
        attempts[least] = await self.work.cached(
            "signal", starts.with_signal, self.source, self.target, attempts[least]
        )
        return attempts

    async def _greedy_restarts(self, k: int) -> list[Attempt]:
        settings, seeds = self.config.method.greedy, None
        if settings.init == "spectral":
            seeds = await self._spectral_seeds(
                settings.words, k, settings.sigma_squared, normalised=False
            )
        restarts = (
            self.work.cached(
                "restart",
                starts.greedy,
                self.source,
                self.target,
                settings.words,
                settings.max_sweeps,
                settings.token_distance,
                k,
                seeds,
                (self.config.seed, k, restart),
            )
            for restart in range(settings.restarts)
        )
        return await asyncio.gather(*restarts)

    async def _spectral_seeds(
        self, words: int, k: int, sigma_squared: float | None, normalised: bool
    ) -> Pairs:
        async def features(table: Table) -> Floats:
            count = min(words, table.words)
            shards = (
                self.work.cached(
                    "spectral",
                    starts.feature_shard,
                    table,
                    count,
                    shard.start,
                    shard.stop,
                    k,
                    sigma_squared,
                    normalised,
                )
                for shard in blocks(count, _SHARD_WORDS)
            )
            return np.vstack(await asyncio.gather(*shards))

        source, target = await asyncio.gather(features(self.source), features(self.target))
        return await self.work.cached("seeds", spectral_seeds, source, target, normalised)
