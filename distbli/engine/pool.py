"""Where units of work run: the interface, and the pool that needs no Ray."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Sequence
from contextvars import ContextVar
from itertools import islice
from threading import Event
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from distbli.core.errors import DistbliError, UnitError
from distbli.store.records import Timing

T = TypeVar("T")
# Set when a run is cut short. A thread cannot be cancelled, so a long one looks at this.
STOPPED: ContextVar[Event] = ContextVar("stopped")


class WorkersLost(UnitError):
    """A unit lost its worker every time. Unlike its own error, this may not happen again."""


class Shared:
    """A large input that is loaded once and then shared by every unit that names it.

    The shared copy is released once nothing refers to a `Shared` that was used with it.
    """

    def __init__(self, fingerprint: str, load: Callable[[], object]) -> None:
        self.fingerprint, self.load = fingerprint, load
        self.copy: asyncio.Future[Any] | None = None


class Pool(Protocol):
    @property
    def workers(self) -> int: ...

    async def call(
        self, stage: str, function: Callable[..., Any], arguments: Sequence[Any]
    ) -> tuple[Any, Timing]:
        """Run the function, with the value of each `Shared` argument in its place."""


async def in_flight(
    work: Iterable[Coroutine[Any, Any, T]], limit: Callable[[], int]
) -> AsyncIterator[T]:
    """The results as they come, of `limit()` at a time, which follows a cluster that grows."""
    waiting = iter(work)
    running: set[asyncio.Task[T]] = set()
    while True:
        running.update(map(asyncio.create_task, islice(waiting, max(limit() - len(running), 0))))
        if not running:
            return
        done, running = await asyncio.wait(running, timeout=1, return_when="FIRST_COMPLETED")
        for task in done:
            yield task.result()


def execute(
    stage: str, function: Callable[..., Any], arguments: Sequence[Any], node: str, threads: int
) -> tuple[Any, Timing]:
    """Run one unit. BLAS gets one thread, as its rounding depends on their number."""
    from distbli.align.search import THREADS

    start, clock = time.time(), time.perf_counter()
    THREADS.set(threads)
    try:
        with threadpool_limits(1):
            value = function(*arguments)
    except DistbliError:
        raise
    except Exception as error:
        raise UnitError(f"{stage} failed: {type(error).__name__}: {error}") from error
    return value, Timing(stage, node, start, time.perf_counter() - clock)


class InlinePool:
    """Runs each unit in the calling thread."""

    workers = 1

    async def call(
        self, stage: str, function: Callable[..., Any], arguments: Sequence[Any]
    ) -> tuple[Any, Timing]:
        values = [item.load() if isinstance(item, Shared) else item for item in arguments]
        return execute(stage, function, values, socket.gethostname(), 1)
