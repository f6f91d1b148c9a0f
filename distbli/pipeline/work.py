"""How a step asks for units of work on behalf of one direction."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar, get_type_hints

from distbli.align.projection import Alignment
from distbli.core.language import Language
from distbli.execution.pool import Keep, Need, Shared
from distbli.execution.units import Cache, Unit
from distbli.pipeline.memory import ROW_BYTES, need_of
from distbli.pipeline.versions import unit_key
from distbli.store.records import Computed, Timing
from distbli.store.schemas import Piece

T = TypeVar("T")


class Table(Shared):
    """A language as a unit's input, wherever it is kept."""

    def __init__(
        self,
        key: str,
        words: int,
        load: Callable[[], Language],
        fetch: Callable[[], Language] | None = None,
    ) -> None:
        super().__init__(key, load, fetch)
        self.words, self.fetch_need = words, Need(fixed=2 * ROW_BYTES * words)


class Spent(NamedTuple):
    """The times of the units that are listed under `owner`, and the seconds of all that it used."""

    owner: Piece | None
    owned: list[Timing]
    seconds: float

    def including(self, timing: Timing) -> "Spent":
        """The same, with one more unit that is listed under the owner."""
        return Spent(self.owner, [*self.owned, timing], self.seconds + timing.seconds)


@dataclass
class Work:
    """Asks for units of work, and notes their times.

    `cached` and `record` store a unit's result under a key, so it is computed once for all pairs
    and runs. `compute` and `compute_and_store` run it every time. Of the units that a direction
    has `used`, it has `owned` those that it was the first to ask for: `timings/` lists these.
    """

    cache: Cache
    load: Callable[[str, "Work"], Awaitable[Table]]
    plug_ins: str = ""
    owner: Piece | None = None
    owned: dict[str, Timing] = field(default_factory=dict)
    used: dict[str, Timing] = field(default_factory=dict)

    @property
    def workers(self) -> int:
        """How many units could run at once."""
        return self.cache.pool.workers

    def afresh(self, owner: Piece | None) -> "Work":
        """The same way of asking, for another direction and without any times."""
        return replace(self, owner=owner, owned={}, used={})

    def spent(self) -> Spent:
        """The times so far."""
        seconds = sum(timing.seconds for timing in self.used.values())
        return Spent(self.owner, list(self.owned.values()), seconds)

    async def table(self, name: str) -> Table:
        """The language of this name."""
        return await self.load(name, self)

    async def tables(self, names: Sequence[str]) -> list[Table]:
        """These languages, read at the same time. Of several errors, the first one's is raised."""
        await asyncio.gather(*map(self.table, names), return_exceptions=True)
        return [await self.table(name) for name in names]

    async def cached(self, stage: str, function: Callable[..., T], *arguments: Any) -> T:
        """The result of a stored unit of the start step. `stage` names it in `timings/`."""
        return (await self.record("start", stage, function, *arguments))[1]

    async def record(
        self, step: str, stage: str, function: Callable[..., Any], *arguments: Any, **unit: Any
    ) -> tuple[str, Any]:
        """The key and the result of a stored unit of any step. Keywords set fields of `Unit`."""
        key = unit_key(step, function.__name__, self.plug_ins, arguments)
        compute = partial(
            self.cache.pool.call,
            stage,
            function,
            arguments,
            need=need_of(stage, function, arguments),
        )
        unit = {"kind": _result_type(function), "compute": compute} | unit
        computed = await self.cache.result(Unit(key, **unit), self.owner)
        return key, self.note(key, computed)

    async def map_record(
        self, function: Callable[..., Alignment], *arguments: Any, **unit: Any
    ) -> tuple[str, Alignment]:
        """The `record` of a unit that finishes a map, which is stored under maps/."""
        return await self.record("map", "finish", function, *arguments, place="maps", **unit)

    async def stored_apart(
        self,
        step: str,
        stage: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        *,
        store: Callable[[Any], T],
        is_stored: Callable[[T], bool],
        kind: type[T],
    ) -> T:
        """The `record` of a unit whose result is too large for the driver.

        `store` writes the result to files of its own, on the worker if it can, and returns a
        summary of this `kind`. `is_stored` says whether a summary's files are still there.
        """

        async def compute(keep: Keep) -> tuple[T, Timing]:
            need, both = need_of(stage, function, arguments), partial(_store_and_keep, store, keep)
            return await self.cache.pool.call(stage, function, arguments, need=need, keep=both)

        _, summary = await self.record(
            step, stage, function, *arguments, kind=kind, compute=compute, is_usable=is_stored
        )
        for argument in arguments:
            if isinstance(argument, Shared) and argument.timing:
                self.note(argument.fingerprint, Computed(None, argument.timing, self.owner))
        return summary

    async def compute(self, stage: str, function: Callable[..., T], *arguments: Any) -> T:
        """The result of a unit that is not stored."""
        return await self._call(stage, function, arguments, keep=None)

    async def compute_and_store(
        self,
        store: Callable[[Spent, Any], T],
        stage: str,
        function: Callable[..., Any],
        *arguments: Any,
    ) -> T:
        """Run a direction's last unit, and then `store(all times, its result)` on the same worker.

        No other unit waits for this one, so it lets all others go first.
        """
        keep = partial(_with_times, store, self.spent())
        return await self._call(stage, function, arguments, keep)

    async def _call(
        self, stage: str, function: Callable[..., Any], arguments: Any, keep: Keep | None
    ) -> Any:
        need = need_of(stage, function, arguments)
        value, timing = await self.cache.pool.call(
            stage, function, arguments, last=keep is not None, need=need, keep=keep
        )
        self.cache.on_unit(timing)
        return self.note(repr(timing), Computed(value, timing, self.owner))

    def note(self, key: str, computed: Computed[T]) -> T:
        """Count a unit's time, and return its value."""
        self.used[key] = computed.timing
        if computed.owner == self.owner:
            self.owned[key] = computed.timing
        return computed.value


def _with_times(store: Callable[[Spent, Any], T], spent: Spent, value: Any, timing: Timing) -> T:
    return store(spent.including(timing), value)


def _store_and_keep(store: Callable[[Any], T], keep: Keep, value: Any, timing: Timing) -> T:
    return keep(store(value), timing)


@cache
def _result_type(function: Callable[..., Any]) -> Any:
    return get_type_hints(function)["return"]
