"""Units in the driver's own process, for work that Ray could not run side by side."""

import asyncio
import socket
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial
from threading import Lock
from typing import Any

from distbli.core.lazy import Lazy
from distbli.execution.pool import (
    USUAL_NEED,
    Activity,
    Keep,
    Need,
    RecentInputs,
    Shared,
    execute,
    load_read_only,
)
from distbli.store.records import Timing

_GATHER_SECONDS = 0.005  # for units that were asked for together to arrive
# A thread cannot be stopped, so the unit of an interrupted run goes on. The next run waits for
# it, as units share what they cache in this process.
_abandoned: list[Future[Any]] = []


class SideBySide(Exception):
    """Several units of one stage are ready, and there are cores for them."""


class InlinePool:
    """A `Pool` whose `workers` are threads, so the driver still answers while a unit runs.

    A search may use the `cores` that no other unit has. With more cores than workers, `maintain`
    raises `SideBySide` as soon as more workers would use them better.
    """

    def __init__(self, cores: int = 1, workers: int = 1) -> None:
        wait(_abandoned)
        _abandoned.clear()
        self._cores, self.workers = cores, workers
        self._threads = ThreadPoolExecutor(self.workers, "distbli-unit")
        self._inputs, self._inputs_lock = RecentInputs(), Lock()
        self._units: dict[Future[Any], str] = {}  # the stage of each one that runs or waits
        self._asked: Counter[str] = Counter()
        self._crowded = asyncio.Event()
        self._last_seconds: dict[str, float] = {}  # by stage
        self._began = time.monotonic()  # of the unit that is running

    def expect(self, units: int) -> None:
        """See `Pool.expect`. There is no worker to start."""

    def activity(self) -> Activity:
        """See `Pool.activity`."""
        running = Counter(stage for unit, stage in self._units.items() if unit.running())
        seconds = sum(self._last_seconds.get(stage, 0.0) for stage in self._units.values())
        left = max(seconds - (time.monotonic() - self._began), 0.0)
        return Activity(
            running, len(self._units) - running.total(), workers=self.workers, seconds=left
        )

    @property
    def idle(self) -> int:
        """See `Pool.idle`. Nothing is gained by giving it work in advance."""
        return 0

    async def maintain(self) -> None:
        """Watch the work until cancelled, or until it raises `SideBySide`."""
        await self._crowded.wait()
        raise SideBySide

    def close(self) -> None:
        """Drop the units that wait. One that is running ends by itself, and is not stored."""
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def call(
        self,
        stage: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        last: bool = False,
        gpu: bool = False,
        need: Need = USUAL_NEED,
        keep: Keep | None = None,
    ) -> tuple[Any, Timing]:
        """See `Pool.call`. Units run in the order in which they come."""
        self._asked[stage] += 1
        try:
            if self._cores > self.workers:
                await self._unless_crowded(stage)
            value, timing = await self._in_thread(stage, function, arguments)
        finally:
            self._asked[stage] -= 1
        self._last_seconds[stage] = timing.seconds
        if keep:
            value = await asyncio.to_thread(keep, value, timing)
        return value, timing

    async def with_files(
        self,
        stage: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        need: Need,
        last: bool = False,
    ) -> None:
        """See `Pool.with_files`. There is no worker to do it."""

    async def _unless_crowded(self, stage: str) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        if self._asked[stage] > 1 or self._crowded.is_set():
            self._crowded.set()
            await asyncio.Future()  # until `maintain` has ended the run

    async def _in_thread(
        self, stage: str, function: Callable[..., Any], arguments: Sequence[Any]
    ) -> tuple[Any, Timing]:
        unit = self._threads.submit(copy_context().run, self._run, stage, function, arguments)
        self._units[unit] = stage
        try:
            return await asyncio.wrap_future(unit)
        finally:
            del self._units[unit]
            if unit.running():
                _abandoned.append(unit)

    def _run(
        self, stage: str, function: Callable[..., Any], arguments: Sequence[Any]
    ) -> tuple[Any, Timing]:
        self._began = time.monotonic()
        values = self._values(arguments)
        others = min(max(len(self._units), 1), self.workers) - 1
        return execute(stage, function, values, socket.gethostname(), threads=self._cores - others)

    def _values(self, arguments: Sequence[Any]) -> list[Any]:
        return list(map(self._value, arguments))

    def _value(self, argument: Any) -> Any:
        if not isinstance(argument, Shared):
            return argument
        with self._inputs_lock:
            loaded = self._inputs.get(argument.fingerprint, Lazy)
        return loaded.get(partial(load_read_only, argument))
