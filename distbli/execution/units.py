"""Pure units of work, each done once: its key is what it depends on, its result the marker."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from distbli.core.once import Once
from distbli.execution.pool import Pool
from distbli.store.folder import RunFolder
from distbli.store.records import Computed, Timing
from distbli.store.schemas import Piece


@dataclass(frozen=True)
class Unit:
    """A piece of work whose result is stored."""

    keys: Sequence[str]  # a new result is stored under the first; any of them finds an old one
    kind: Any  # the result's type
    compute: Callable[[], Awaitable[tuple[Any, Timing]]]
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

    async def result(self, unit: Unit, owner: Piece | None) -> tuple[str, Computed[Any]]:
        """The key of the unit's result, and the result. A new one is listed under `owner`."""
        return await self._once(unit.keys[0], lambda: self._fetch_or_compute(unit, owner))

    async def _fetch_or_compute(self, unit: Unit, owner: Piece | None) -> tuple[str, Computed[Any]]:
        if known := await asyncio.to_thread(self._fetch, unit):
            return known
        computed = Computed(*await unit.compute(), owner)
        if self.folder:
            await asyncio.to_thread(self.folder.write_record, unit.place, unit.keys[0], computed)
        self.on_unit(computed.timing)
        return unit.keys[0], computed

    def _fetch(self, unit: Unit) -> tuple[str, Computed[Any]] | None:
        for key in unit.keys:
            known = self.folder and self.folder.find_record(unit.place, key, Computed[unit.kind])  # type: ignore[name-defined]
            if known and unit.is_usable(known.value):
                return key, known
        return None
