"""The two rounds in which a pair goes through its tries, and the routes through other languages.

Every choice rests on the vectors and the signal, so the same command takes the same routes.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import TypeVar

from distbli.align import starts, verdict
from distbli.align.signal import chance_level
from distbli.core.arrays import Floats, Pairs
from distbli.core.directions import Direction
from distbli.core.errors import InputError, UnitError, WorkersLost
from distbli.core.once import Once
from distbli.pipeline import ways
from distbli.pipeline.run_config import Config
from distbli.pipeline.trial import Route, Trial, Tried, from_stage
from distbli.pipeline.ways import HUB, PIVOT, Way
from distbli.pipeline.work import Work

T = TypeVar("T")
_HUB_CANDIDATES = 4
_PIVOT_WAVE = 2
# With this many workers, most would soon wait for one language's leg to the hub. Its tries are
# then computed at once. The same ones count, so the result is the same.
_MANY_WORKERS = 128


@dataclass(frozen=True)
class Leg:
    """A promising start between two languages, as a part of another pair's route."""

    pairs: Pairs
    via: tuple[str, ...]
    signal: float

    def reversed(self) -> "Leg":
        """The same leg from its other end."""
        return Leg(self.pairs.reversed(), self.via[::-1], self.signal)


Legs = Sequence[Leg | None]  # to the language in the middle, and on from it; None where one failed


class Router:
    """Finds starts for the `directions` of one config, through any of the `languages`.

    `once` keeps the hub and the legs.
    """

    def __init__(
        self,
        config: Config,
        languages: Collection[str],
        directions: Sequence[Direction],
        once: Once,
    ) -> None:
        self._config, self._method, self._languages = config, config.method, languages
        self._requested = sorted({name for direction in directions for name in direction})
        self._has_hub = config.method.has_hub(directions)
        self._once = once

    async def hub(self, work: Work) -> str | None:
        """The run's hub, if it has one. It is elected when the first pair asks."""
        return await self._once(HUB, partial(self._elect_hub, work)) if self._has_hub else None

    async def find_legs(self, work: Work, name: str, hub: str) -> list[Hashable]:
        """Find a language's legs to the hub and from it, and return their keys in `once`."""
        pairs, is_brief = [(name, hub), (hub, name)], False
        await asyncio.gather(*(self._leg(work, pair, is_brief) for pair in pairs))
        return [(pair, is_brief) for pair in pairs]

    async def new_trial(self, work: Work, pair: Direction, seeds: Pairs | None = None) -> Trial:
        """A trial of the pair, without any attempt yet."""
        source, target = await work.tables(pair)
        is_hurried = self._has_hub and work.workers >= _MANY_WORKERS
        measuring = work.cached("signal", chance_level, source, target)
        if is_hurried and seeds is None and "identical" in self._method.start:
            # Its first try is computed meanwhile, and then found among the stored units.
            first_try = from_stage(work, self._config, "identical", source, target)
            chance, _ = await asyncio.gather(measuring, unless_unusable(first_try))
        else:
            chance = await measuring
        return Trial(work, self._config, pair, source, target, seeds, chance, is_hurried)

    async def first_round(self, trial: Trial, way: Way, is_brief: bool) -> None:
        """Go through the way's tries until an attempt is promising.

        A round that `is_brief` makes few restarts, and leaves the pivots out.
        """
        names = ways.tries(self._method, way)
        takes_pivots = PIVOT in names and not is_brief
        next_try = partial(self._find_pivot_legs, trial) if takes_pivots else None
        for name in names:
            if trial.is_promising:
                return
            if name == HUB:
                _, legs = await self._through_hub(trial)
                if not _is_worth_searching(trial, way, legs):
                    return
            elif name == PIVOT and takes_pivots:
                await self._through_pivots(trial)
            elif name in self._method.start:
                await trial.start(name, is_brief, next_try)

    async def second_round(self, trial: Trial, way: Way) -> AsyncIterator[Tried | None]:
        """For a pair whose map failed, make each of the way's tries in full, and yield its best.

        What the first round has computed is not computed again.
        """
        hub, names = await self.hub(trial.work), ways.tries(self._method, way)
        if HUB in names and not all(await self._hub_legs(trial)) and not trial.is_promising:
            return  # a language that has failed a whole search does not get one for each pair
        for name in names:
            if name == HUB:
                tried, _ = await self._through_hub(trial)
                yield tried
            elif name == PIVOT:
                for pivot in await self._pivots(trial):
                    if pivot != hub:
                        legs = await self._pivot_legs(trial, pivot)
                        yield await _compose(trial, PIVOT, pivot, legs)
            elif name in self._method.start:
                yield await trial.start(name)

    async def _through_hub(self, trial: Trial) -> tuple[Tried | None, Legs]:
        hub, legs = await self.hub(trial.work), await self._hub_legs(trial)
        assert hub is not None
        return await _compose(trial, HUB, hub, legs), legs

    async def _hub_legs(self, trial: Trial) -> Legs:
        (source, target), hub = trial.pair, await self.hub(trial.work)
        assert hub is not None
        return await asyncio.gather(
            self._leg(trial.work, (source, hub), is_brief=False),
            self._leg(trial.work, (hub, target), is_brief=False),
        )

    async def _through_pivots(self, trial: Trial) -> None:
        """Try the pivots, a few at a time, until an attempt is promising."""
        pivots, legs_of = await self._pivots(trial), partial(self._pivot_legs, trial)
        if trial.is_hurried:
            await self._find_pivot_legs(trial)
        for at in range(0, len(pivots), _PIVOT_WAVE):
            wave = pivots[at : at + _PIVOT_WAVE]
            for pivot, legs in zip(wave, await asyncio.gather(*map(legs_of, wave)), strict=True):
                await _compose(trial, PIVOT, pivot, legs)
            if trial.is_promising:
                return

    async def _find_pivot_legs(self, trial: Trial) -> None:
        """Those of all pivots at once, so that whichever is tried need not wait."""
        each = (self._pivot_legs(trial, pivot) for pivot in await self._pivots(trial))
        await asyncio.gather(*each, return_exceptions=True)

    async def _pivot_legs(self, trial: Trial, pivot: str) -> Legs:
        source, target = trial.pair
        first = await self._leg(trial.work, (source, pivot), is_brief=True)
        if first is None:
            return None, None
        return first, await self._leg(trial.work, (pivot, target), is_brief=True)

    async def _leg(self, work: Work, pair: Direction, is_brief: bool) -> Leg | None:
        """The best of a direct first round for the pair, if that is promising."""
        if pair[0] > pair[1] and not self._method.has_plug_in_start:
            leg = await self._leg(work, (pair[1], pair[0]), is_brief)
            return leg.reversed() if leg else None

        async def find() -> Leg | None:
            trial = await self.new_trial(work, pair)
            await self.first_round(trial, Way("direct"), is_brief)
            if not trial.is_promising:
                return None
            return Leg(trial.best.attempt.best_pairs, trial.best.via, trial.signal)

        return await self._once((pair, is_brief), lambda: unless_unusable(find()))

    async def _pivots(self, trial: Trial) -> list[str]:
        """The other languages whose spectra lie best between those of the pair."""
        work = trial.work
        ends = await asyncio.gather(*(_spectrum(work, name) for name in trial.pair))
        spectra = await _spectra(work, [name for name in self._languages if name not in trial.pair])

        def distance(name: str) -> float:
            return max(starts.spectral_distance(spectra[name], end) for end in ends)

        return sorted(spectra, key=distance)[: self._method.max_pivots]

    async def _elect_hub(self, work: Work) -> str | None:
        """Of the languages with the most typical spectra, the one best aligned with the rest."""
        spectra = await _spectra(work, self._requested)

        def distance(name: str) -> float:
            return sum(starts.spectral_distance(spectra[name], other) for other in spectra.values())

        candidates = sorted(spectra, key=distance)[:_HUB_CANDIDATES]
        pairs = list(combinations(candidates, 2))
        legs = await asyncio.gather(*(self._leg(work, pair, is_brief=True) for pair in pairs))
        strength = dict.fromkeys(candidates, 0.0)
        for pair, leg in zip(pairs, legs, strict=True):
            for name in pair:
                strength[name] += leg.signal if leg else 0
        return max(strength, key=lambda name: strength[name], default=None)


def _is_worth_searching(trial: Trial, way: Way, legs: Legs) -> bool:
    """Whether the first round should go on to restarts, once it has tried the hub's route."""
    could_vouch = any(tried.sound_route for tried in trial.attempts)
    if way.is_quick and could_vouch and trial.signal >= verdict.WORTH_FINISHING_SIGNAL:
        return False  # a quick finish costs far less than restarts
    # A language that reaches neither the hub nor its pivots is not searched for again with each
    # of the hub's partners. Two such languages may still suit each other.
    return not trial.attempts or legs.count(None) != 1


async def _compose(trial: Trial, start: str, middle: str, legs: Legs) -> Tried | None:
    """Try the route of two legs that meet at the language `middle`."""
    first, second = legs
    if first is None or second is None:
        return None
    tables = trial.source, await trial.work.table(middle), trial.target
    route = Route(tables, [first.pairs, second.pairs])
    attempt = await trial.work.cached("route", starts.from_route, start, route.legs, *tables)
    is_sound = min(first.signal, second.signal) >= verdict.ALIGNED_SIGNAL
    via = (*first.via, middle, *second.via)
    return trial.add([attempt], via, sound_route=route if is_sound else None)


async def _spectrum(work: Work, name: str) -> Floats:
    return await work.cached("spectrum", starts.spectrum, await work.table(name))


async def _spectra(work: Work, names: Collection[str]) -> dict[str, Floats]:
    found = await asyncio.gather(*(unless_unusable(_spectrum(work, name)) for name in names))
    return {name: shape for name, shape in zip(names, found, strict=True) if shape is not None}


async def unless_unusable(work: Awaitable[T]) -> T | None:
    """What `work` gives, or None if it fails on a language, which is then no part of any route."""
    try:
        return await work
    except WorkersLost:
        raise  # which must not decide a route
    except (InputError, UnitError):
        return None
