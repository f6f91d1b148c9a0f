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
from distbli.search.neighbours import THREADS
from distbli.store.records import Timing

T = TypeVar("T")
# Set when a run is cut short. A thread cannot be cancelled, so a long one looks at this.
STOPPED: ContextVar[Event] = ContextVar("stopped")


class Shared:
    """A large input that is loaded once and then shared by every unit that names it.

    The shared copy is released once nothing refers to a `Shared` that was used with it.
    """

    def __init__(self, fingerprint: str, load: Callable[[], Any]) -> None:
        self.fingerprint, self.load = fingerprint, load
        self.copy: asyncio.Future[Any] | None = None


class Pool(Protocol):
    """Runs units: `InlinePool` in this process, `actors.ActorPool` on Ray."""

    @property
    def workers(self) -> int:
        """How many units can run at once."""

    async def call(
        self,
        stage: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        last: bool = False,
        gpu: bool = False,
    ) -> tuple[Any, Timing]:
        """The function's result and its time, with each `Shared` argument's value in its place.

        A unit that is `last` lets all other waiting units go first. One that can use a `gpu`
        gets one where Ray has one free.
        """


async def in_flight(
    work: Iterable[Coroutine[Any, Any, T]], limit: Callable[[], int]
) -> AsyncIterator[T]:
    """Run `limit()` coroutines at a time, and yield their results as they come."""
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
    """Run one unit with this many search threads, and return its result and its time.

    BLAS gets one thread, as its rounding depends on their number.
    """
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
        self,
        stage: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        last: bool = False,
        gpu: bool = False,
    ) -> tuple[Any, Timing]:
        """See `Pool.call`."""
        values = [item.load() if isinstance(item, Shared) else item for item in arguments]
        return execute(stage, function, values, socket.gethostname(), 1)
