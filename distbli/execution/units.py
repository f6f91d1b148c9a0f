"""Pure units of work, each done once: its key is what it depends on, its result the marker."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from distbli.core.once import Once
from distbli.execution.pool import Pool
from distbli.store.folder import RunFolder
from distbli.store.records import Computed, Timing
from distbli.store.schemas import Piece


@dataclass(frozen=True)
class Unit:
    """A piece of work whose result is stored."""

    key: str  # the name of its stored result
    kind: Any  # the result's type
    compute: Callable[..., Awaitable[tuple[Any, Timing]]]  # takes `keep`, as `Pool.call` does
    place: str = "units"  # the folder that holds it
    is_usable: Callable[[Any], bool] = lambda _: True  # whether a stored result still serves


class Cache:
    """Has each unit computed once. With a folder, results go there and do not stay in memory."""

    def __init__(
        self,
        pool: Pool,
        folder: RunFolder | None = None,
        on_unit: Callable[[Timing], None] = lambda _: None,
    ) -> None:
        self.pool, self.folder, self.on_unit = pool, folder, on_unit
        self._once = Once(remember=folder is None)

    async def result(self, unit: Unit, owner: Piece | None) -> Computed[Any]:
        """The unit's result. A new one is listed under `owner`."""
        return await self._once(unit.key, lambda: self._fetch_or_compute(unit, owner))

    async def _fetch_or_compute(self, unit: Unit, owner: Piece | None) -> Computed[Any]:
        keep = None
        if folder := self.folder:
            if known := await asyncio.to_thread(_fetch, folder, unit):
                return known
            keep = partial(_write, folder, unit.place, unit.key, owner)
        value, timing = await unit.compute(keep=keep)
        self.on_unit(timing)
        return Computed(value, timing, owner)


def _fetch(folder: RunFolder, unit: Unit) -> Computed[Any] | None:
    known = folder.find_record(unit.place, unit.key, Computed[unit.kind])  # type: ignore[name-defined]
    return known if known and unit.is_usable(known.value) else None


def _write(
    folder: RunFolder, place: str, key: str, owner: Piece | None, value: Any, timing: Timing
) -> Any:
    folder.write_record(place, key, Computed(value, timing, owner))
    return value
