"""Pure units of work, each done once: its key is what it depends on, its result the marker."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, get_type_hints

from distbli.engine.pool import Pool
from distbli.store.folder import RunFolder
from distbli.store.records import Computed, Timing, fingerprint
from distbli.store.schemas import Piece

T = TypeVar("T")


class Once:
    """Lets all who ask for one key await the same task."""

    def __init__(self, *, remember: bool = True) -> None:
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}
        self._remember = remember

    async def __call__(self, key: Hashable, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if key not in self._tasks:
            self._tasks[key] = task = asyncio.create_task(start())
            task.add_done_callback(lambda _: self._finished(key))
        return await asyncio.shield(self._tasks[key])

    def _finished(self, key: Hashable) -> None:
        task = self._tasks[key]
        if task.cancelled() or (task.exception() is None and not self._remember):
            del self._tasks[key]


class Scheduler:
    """Runs units on a pool. Results go to the folder rather than stay in the driver's memory."""

    def __init__(
        self, pool: Pool, folder: RunFolder | None, on_unit: Callable[[Timing], None]
    ) -> None:
        self.pool, self.folder, self.on_unit = pool, folder, on_unit
        self._once = Once(remember=folder is None)

    async def result(
        self,
        owner: Piece,
        key: str,
        place: str,
        stage: str,
        function: Callable[..., T],
        arguments: tuple[Any, ...],
    ) -> Computed[T]:
        async def fetch_or_compute() -> Computed[T]:
            folder = self.folder
            if folder:
                kind = Computed[get_type_hints(function)["return"]]  # type: ignore[misc,valid-type]
                if known := await asyncio.to_thread(folder.find_record, place, key, kind):
                    return known
            value, timing = await self.pool.call(stage, function, arguments)
            computed = Computed(value, timing, owner)
            if folder:
                await asyncio.to_thread(folder.write_record, place, key, computed)
            self.on_unit(timing)
            return computed

        return await self._once(key, fetch_or_compute)


@dataclass
class Ledger:
    """Asks for units on behalf of one piece of the results, and notes their times."""

    scheduler: Scheduler
    owner: Piece
    code: str
    owned: dict[str, Timing] = field(default_factory=dict)
    used: dict[str, Timing] = field(default_factory=dict)

    def key(self, function: Callable[..., Any], *arguments: Any) -> str:
        return fingerprint(self.code, function.__module__, function.__qualname__, arguments)

    async def unit(
        self, stage: str, function: Callable[..., T], *arguments: Any, place: str = "units"
    ) -> T:
        """The function's result, computed now, by another pair, or by an earlier run."""
        key = self.key(function, *arguments)
        computed = await self.scheduler.result(self.owner, key, place, stage, function, arguments)
        self.note(key, computed.timing, computed.owner)
        return computed.value

    async def unkept(self, stage: str, function: Callable[..., T], *arguments: Any) -> T:
        """For a unit whose result the caller stores itself."""
        value, timing = await self.scheduler.pool.call(stage, function, arguments)
        self.scheduler.on_unit(timing)
        self.note(stage, timing, self.owner)
        return value

    def note(self, key: str, timing: Timing, owner: Piece) -> None:
        self.used[key] = timing
        if owner == self.owner:
            self.owned[key] = timing
