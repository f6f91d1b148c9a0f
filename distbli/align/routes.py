"""How a pair gets its start: directly, through a hub, or through pivot languages.

Every choice rests on the vectors and the signal, so the same command takes the same routes.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile
from typing import TypeVar

import numpy as np

from distbli.align import signal, starts
from distbli.align.restarts import Route, Trial, Units
from distbli.align.settings import ALIGNED_SIGNAL, BORDERLINE_SIGNAL, Starting
from distbli.align.stages import SEARCHES
from distbli.core.arrays import Floats, Pairs
from distbli.core.directions import Direction
from distbli.core.errors import InputError, UnitError, WorkersLost
from distbli.core.once import Once

T = TypeVar("T")
_HUB_CANDIDATES = 4
_PIVOT_WAVE = 2
# With this many, all pairs of a language would soon be all that waits for its link to the hub. Its
# tries are then computed at once. The same ones count, so the result is the same.
_MANY_WORKERS = 128
_WORTH_FINISHING = BORDERLINE_SIGNAL - 0.05  # about what finishing adds to a right start


@dataclass(frozen=True)
class Link:
    """An aligned pair of languages."""

    pairs: Pairs
    via: tuple[str, ...]
    signal: float

    def reversed(self) -> "Link":
        """The same link from its other end."""
        return Link(self.pairs.reversed(), self.via[::-1], self.signal)


class Router:
    """Chooses routes among the `languages` for one method and seed, given all `directions`."""

    def __init__(
        self,
        method: Starting,
        seed: int,
        languages: Collection[str],
        directions: Sequence[Direction],
    ) -> None:
        self._method, self._seed, self._languages = method, seed, languages
        self._requested = sorted({name for direction in directions for name in direction})
        # A hub costs one search for each language, so it pays once there are more pairs.
        self._use_hub = method.hub and len(set(map(frozenset, directions))) > len(self._requested)
        self._once = Once()

    async def start(
        self, units: Units, pair: Direction, seeds: Pairs | None = None, goes_on: bool = False
    ) -> Trial:
        """Try the pair's starts and routes until one is promising, and return all attempts.

        For a caller who `goes_on` to `further` after a failed verdict, a sound route through the
        hub is enough if it could vouch for the map: finishing costs far less than restarts.
        """
        if not self._use_hub:
            return await self._search(units, pair, seeds)
        cheap = list(takewhile(lambda name: name not in SEARCHES, self._method.start))
        trial = await self._direct(units, pair, cheap, seeds)
        if trial.promising:
            return trial
        if (hub := await self.hub_between(units, pair)) is None:
            return await self._search(units, pair, seeds)
        legs = await self._hub_legs(units, pair, hub)
        await self._compose(trial, "hub", hub, *legs)
        if goes_on and trial.sound_routes and trial.signal >= _WORTH_FINISHING:
            return trial
        # A language that reaches neither the hub nor its pivots is not searched for again with
        # each of the hub's partners. Two such languages may still suit each other.
        if not trial.promising and (not trial.attempts or (legs[0] is None) == (legs[1] is None)):
            await self._run(trial, self._method.start[len(cheap) :], seeds, quick=True)
        return trial

    async def hub_between(self, units: Units, pair: Direction) -> str | None:
        """The run's hub, if it has one and that is neither language of the pair."""
        hub = await self._once("hub", lambda: self._elect_hub(units)) if self._use_hub else None
        return None if hub in pair else hub

    async def for_language(self, name: str, make: Callable[[], Awaitable[T]]) -> T | None:
        """What `make` gives, made once for each language; None if that language is a bad one."""
        return await self._once(("language", name), lambda: _if_sound(make()))

    async def further(
        self, trial: Trial, pair: Direction, seeds: Pairs | None = None
    ) -> AsyncIterator[int]:
        """For a pair whose map failed the verdict, go on through all its starts and routes.

        Their attempts join the trial. Yields the position of each one's best, if finishing could
        make it borderline or better.
        """
        async for other in self._each_way(trial, pair, seeds):
            if other.attempts:
                at = trial.take(other)
                if other.signal >= _WORTH_FINISHING:
                    yield at

    async def _each_way(
        self, trial: Trial, pair: Direction, seeds: Pairs | None
    ) -> AsyncIterator[Trial]:
        """A trial for the hub, each start and each pivot. What was tried before is cached."""
        units = trial.units
        if (hub := await self.hub_between(units, pair)) is not None:
            legs = await self._hub_legs(units, pair, hub)
            if not all(legs) and trial.signal < signal.PROMISING:
                return  # a language that has failed a whole search does not get one for each pair
            await self._compose(other := trial.afresh(), "hub", hub, *legs)
            yield other
        for name in self._method.start:
            await (other := trial.afresh()).run(name, seeds)
            yield other
        for pivot in await self._pivots(units, pair) if self._method.pivots else ():
            if pivot != hub:
                through = await self._legs(units, pair, pivot)
                await self._compose(other := trial.afresh(), "pivot", pivot, *through)
                yield other

    async def _hub_legs(
        self, units: Units, pair: Direction, hub: str
    ) -> tuple[Link | None, Link | None]:
        first, second = await asyncio.gather(
            self._link(units, pair[0], hub), self._link(units, hub, pair[1])
        )
        return first, second

    async def _direct(
        self,
        units: Units,
        pair: Direction,
        names: Sequence[str],
        seeds: Pairs | None = None,
        quick: bool = False,
    ) -> Trial:
        source, target = [await units.table(name) for name in pair]
        chance = await units.unit("signal", signal.chance_level, source, target)
        trial = Trial(units, self._method, self._seed, source, target, chance)
        trial.is_hurried = self._use_hub and units.workers >= _MANY_WORKERS
        await self._run(trial, names, seeds, quick)
        return trial

    async def _run(
        self, trial: Trial, names: Sequence[str], seeds: Pairs | None, quick: bool
    ) -> None:
        for name in names:
            if not trial.promising:
                await trial.run(name, seeds, quick)

    async def _search(self, units: Units, pair: Direction, seeds: Pairs | None = None) -> Trial:
        """Every start of the method, and then the pivots."""
        trial = await self._direct(units, pair, self._method.start, seeds)
        if trial.promising or not self._method.pivots:
            return trial
        pivots = await self._pivots(units, pair)
        if trial.is_hurried:
            every = (self._legs(units, pair, pivot) for pivot in pivots)
            await asyncio.gather(*every, return_exceptions=True)
        for at in range(0, len(pivots), _PIVOT_WAVE):
            wave = pivots[at : at + _PIVOT_WAVE]
            legs = await asyncio.gather(*(self._legs(units, pair, pivot) for pivot in wave))
            for pivot, (first, second) in zip(wave, legs, strict=True):
                await self._compose(trial, "pivot", pivot, first, second)
            if trial.promising:
                break
        return trial

    async def _legs(
        self, units: Units, pair: Direction, pivot: str
    ) -> tuple[Link | None, Link | None]:
        first = await self._link(units, pair[0], pivot, quick=True)
        return first, first and await self._link(units, pivot, pair[1], quick=True)

    async def _link(self, units: Units, a: str, b: str, quick: bool = False) -> Link | None:
        if a > b and not self._method.has_plug_in_start:
            link = await self._link(units, b, a, quick)
            return link and link.reversed()

        async def find() -> Link | None:
            if quick:
                trial = await self._direct(units, (a, b), self._method.start, quick=True)
            else:
                trial = await self._search(units, (a, b))
            if not trial.promising:
                return None
            attempt, via = trial.best
            return Link((attempt.settled or attempt).pairs, via, trial.signal)

        return await self._once((a, b, quick), lambda: _if_sound(find()))

    async def _compose(
        self, trial: Trial, kind: str, middle: str, first: Link | None, second: Link | None
    ) -> None:
        if first and second:
            tables = (trial.source, await trial.units.table(middle), trial.target)
            links = [first.pairs, second.pairs]
            attempt = await trial.units.unit("route", starts.from_route, kind, links, *tables)
            trial.attempts.append((attempt, via := (*first.via, middle, *second.via)))
            if min(first.signal, second.signal) >= ALIGNED_SIGNAL:
                trial.sound_routes[via] = Route(links, tables)

    async def _spectrum(self, units: Units, name: str) -> Floats:
        return await units.unit("spectrum", starts.spectrum, await units.table(name))

    async def _spectra(self, units: Units, names: Collection[str]) -> dict[str, Floats]:
        found = await asyncio.gather(*(_if_sound(self._spectrum(units, name)) for name in names))
        return {name: shape for name, shape in zip(names, found, strict=True) if shape is not None}

    async def _pivots(self, units: Units, pair: Direction) -> list[str]:
        """The languages whose shape lies best between the pair's."""
        ends = await asyncio.gather(*(self._spectrum(units, name) for name in pair))
        spectra = await self._spectra(units, [one for one in self._languages if one not in pair])
        order = sorted(spectra, key=lambda name: max(_apart(spectra[name], end) for end in ends))
        return order[: self._method.max_pivots]

    async def _elect_hub(self, units: Units) -> str | None:
        """Of the languages with the most typical shape, the one with the best links to the rest."""
        spectra = await self._spectra(units, self._requested)
        spread = {a: sum(_apart(spectra[a], other) for other in spectra.values()) for a in spectra}
        panel = sorted(spread, key=spread.__getitem__)[:_HUB_CANDIDATES]
        pairs = list(combinations(panel, 2))
        links = await asyncio.gather(*(self._link(units, *pair, quick=True) for pair in pairs))
        strength = dict.fromkeys(panel, 0.0)
        for pair, link in zip(pairs, links, strict=True):
            for name in pair:
                strength[name] += link.signal if link else 0
        return max(strength, key=strength.__getitem__, default=None)


async def _if_sound(work: Awaitable[T]) -> T | None:
    """A bad language is no part of any route. Lost workers must not decide a route, though."""
    try:
        return await work
    except WorkersLost:
        raise
    except (InputError, UnitError):
        return None


def _apart(a: Floats, b: Floats) -> float:
    shared = min(len(a), len(b)) // 2 + 1  # the tail says more about training than language
    return float(np.mean((a[:shared] - b[:shared]) ** 2))
