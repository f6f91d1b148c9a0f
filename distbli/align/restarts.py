"""The starts of one pair: shards of spectral features, and waves of restarts."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from distbli.align import signal, starts
from distbli.align.anneal import SCHEDULES
from distbli.align.settings import Starting
from distbli.align.spectral import spectral_seeds
from distbli.align.stages import unit_params
from distbli.align.starts import Attempt
from distbli.core.arrays import Floats, Pairs
from distbli.core.errors import InputError

T = TypeVar("T")
_SHARD_WORDS = 500
QUICK_RESTARTS = 2  # for a link that is only tried out


class Table(Protocol):
    """Stands for a `Language` in a unit's arguments, wherever that is kept."""

    words: int


class Units(Protocol):
    """Whoever runs the functions that a trial asks for, here or on a cluster."""

    @property
    def workers(self) -> int:
        """How many units could run at once."""

    async def table(self, name: str) -> Table:
        """The language of this name."""

    async def unit(self, stage: str, function: Callable[..., T], *arguments: Any) -> T:
        """What `function(*arguments)` returns. `stage` names it in the timings."""


@dataclass(frozen=True)
class Route:
    """A chain of languages in which each is aligned with the next."""

    links: list[Pairs]
    tables: tuple[Table, ...]


@dataclass
class Trial:
    """Everything that has been tried for one pair, each with the languages it went through."""

    units: Units
    method: Starting
    seed: int
    source: Table
    target: Table
    chance: float
    attempts: list[tuple[Attempt, tuple[str, ...]]] = field(default_factory=list)
    refusal: InputError | None = None  # why a start could not begin
    sound_routes: dict[tuple[str, ...], Route] = field(default_factory=dict)  # by `via`
    is_hurried: bool = False  # whether to compute what may not be needed, so as to wait less

    def afresh(self) -> "Trial":
        """A trial of the same pair without any attempt. The two share their sound routes."""
        return replace(self, attempts=[])

    def take(self, other: "Trial") -> int:
        """Add the attempts of `other` that are new, and return the position of its best here."""

        def mark(attempt: Attempt, via: tuple[str, ...]) -> tuple[object, ...]:
            return attempt.start, attempt.k, attempt.loss, attempt.objective, via

        known = {mark(*one) for one in self.attempts}
        self.attempts += [one for one in other.attempts if mark(*one) not in known]
        return [mark(*one) for one in self.attempts].index(mark(*other.best))

    @property
    def selected(self) -> int:
        """The position of the attempt with the best signal; of equal ones, the first."""
        if not self.attempts:
            raise self.refusal or InputError("no start applies to this pair")
        return max(range(len(self.attempts)), key=lambda at: self.attempts[at][0].objective)

    @property
    def best(self) -> tuple[Attempt, tuple[str, ...]]:
        """The selected attempt, and the languages that it went through."""
        return self.attempts[self.selected]

    @property
    def signal(self) -> float:
        """The signal of the selected attempt; 0 without any."""
        return self.best[0].objective / self.chance if self.attempts else 0.0

    @property
    def promising(self) -> bool:
        """Whether the signal is good enough to stop trying other starts and routes."""
        return self.signal >= signal.PROMISING

    async def run(self, start: str, seeds: Pairs | None = None, quick: bool = False) -> None:
        """Add the attempts of the start of this name. `quick` bounds the restarts of annealing."""
        unit, arguments = self.units.unit, (start, self.source, self.target)
        if start == "anneal":
            restarts = self.method.anneal.restarts
            await self._anneal(min(restarts, QUICK_RESTARTS) if quick else restarts)
        elif start == "greedy":
            await self._greedy()
        elif start != "seeds":
            params = unit_params([("start", start)], self.method.params)
            try:
                self._add(await unit("start", starts.from_stage, *arguments, *params))
            except InputError as error:
                self.refusal = error
        elif seeds is not None:
            self._add(await unit("start", starts.from_pairs, *arguments, seeds))

    def _add(self, *attempts: Attempt) -> None:
        self.attempts += [(attempt, ()) for attempt in attempts]

    async def _anneal(self, restarts: int) -> None:
        """Waves of 1, 1, 2, 4... whatever the number of workers, so that it cannot matter."""
        done, first_tries = 0, 1 if restarts > QUICK_RESTARTS else 0
        while done < restarts and self.signal < signal.STRONG:
            if self.is_hurried and done == first_tries:  # the later waves then find theirs done
                rest = map(self._anneal_once, range(done, restarts))
                await asyncio.gather(*rest, return_exceptions=True)
            wave = range(done, min(max(1, 2 * done), restarts))
            self._add(*await asyncio.gather(*map(self._anneal_once, wave)))
            done = wave.stop

    async def _anneal_once(self, restart: int) -> Attempt:
        schedule, words = SCHEDULES[restart % len(SCHEDULES)], self.method.anneal.words
        seeds = await self._spectral_seeds(words, schedule.k, 1.0, True) if schedule.k else None
        arguments = (self.source, self.target, words, schedule, seeds, (self.seed, restart))
        return await self.units.unit("restart", starts.annealed, *arguments)

    async def _greedy(self) -> None:
        """All restarts for every k. The least loss wins, and only that one gets a signal."""
        settings = self.method.greedy
        limits = (settings.words, settings.max_sweeps, settings.token_distance)

        async def restarts(k: int) -> list[Attempt]:
            seeds = None
            if settings.init == "spectral":
                seeds = await self._spectral_seeds(settings.words, k, settings.sigma_squared, False)
            arguments = (self.source, self.target, *limits, k, seeds)
            return await asyncio.gather(
                *(
                    self.units.unit("restart", starts.greedy, *arguments, (self.seed, k, restart))
                    for restart in range(settings.restarts)
                )
            )

        tried = [one for some in await asyncio.gather(*map(restarts, settings.k)) for one in some]
        least = min(range(len(tried)), key=lambda at: tried[at].loss)
        tried[least] = await self.units.unit(
            "signal", starts.with_signal, self.source, self.target, tried[least]
        )
        self._add(*tried)

    async def _spectral_seeds(
        self, words: int, k: int, sigma_squared: float | None, normalised: bool
    ) -> Pairs:
        async def features(table: Table) -> Floats:
            count = min(words, table.words)
            shards = [(at, min(at + _SHARD_WORDS, count)) for at in range(0, count, _SHARD_WORDS)]
            unit = partial(self.units.unit, "spectral", starts.feature_shard, table, count)
            parts = (unit(shard, k, sigma_squared, normalised) for shard in shards)
            return np.vstack(await asyncio.gather(*parts))

        both = await asyncio.gather(features(self.source), features(self.target))
        return await self.units.unit("seeds", spectral_seeds, *both, normalised)
