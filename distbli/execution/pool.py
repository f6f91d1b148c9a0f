"""Where units of work run: the interface of a pool, and what its two kinds share."""

import asyncio
import pickle
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, fields, is_dataclass
from itertools import islice
from threading import Event, Thread
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from distbli.core.errors import DistbliError, UnitError
from distbli.search.neighbours import THREADS
from distbli.store.records import Timing

T = TypeVar("T")
# Stores a unit's value and time, and returns what the driver needs of it. It must pickle.
Keep = Callable[[Any, Timing], Any]
# Set when a run is cut short. A thread cannot be cancelled, so a long one looks at this.
STOPPED: ContextVar[Event] = ContextVar("stopped")
# The place of a coroutine among those of `in_flight`. Units of earlier ones go first.
PLACE: ContextVar[int] = ContextVar("place", default=0)
NODE: ContextVar[str] = ContextVar("node")  # where the current unit runs
# For the libraries that a unit loads itself, which `execute` cannot limit.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_RECENT_INPUTS = 6  # two tables, two encodings, and the way back of each side
_WORKER_BYTES = 450_000_000  # its libraries and kernels, and the blocks of a search
_WORD_BYTES = 150  # in a list, and in the tables that are made of it


@dataclass(frozen=True)
class Need:
    """A unit's memory: bytes for each byte of its shared inputs, and `fixed` ones besides."""

    per_input_byte: float = 0
    fixed: int = 0

    def given(self, input_bytes: int) -> int:
        """The bytes that its worker needs in all. The inputs themselves are in Ray's store."""
        return int(_WORKER_BYTES + self.fixed + self.per_input_byte * input_bytes)


USUAL_NEED = Need(2.5)  # two working copies of each input, and a margin


class Shared:
    """A large input that is loaded once and then shared by every unit that names it.

    `load` is for the driver. With `fetch`, which must pickle, a worker that can use the run's files
    loads it instead. The shared copy is released once nothing refers to a `Shared` that was used
    with it.
    """

    def __init__(
        self, fingerprint: str, load: Callable[[], Any], fetch: Callable[[], Any] | None = None
    ) -> None:
        self.fingerprint, self.load, self.fetch = fingerprint, load, fetch
        self.fetch_stage, self.fetch_need = "fetch", Need()
        self.timing: Timing | None = None  # of its loading, where that was timed
        self.copy: Any = None  # the pool's


@dataclass(frozen=True)
class Activity:
    """What a pool is doing."""

    running: Counter[str] = field(default_factory=Counter)  # units, by stage
    waiting: int = 0  # units that are ready
    workers: int = 0
    asked: int = 0  # workers that are starting, or that Ray has no place for yet
    seconds: float = 0  # until all those units are done, as far as known

    def beside(self, other: "Activity") -> "Activity":
        """What two pools are doing together."""
        return Activity(
            running=self.running + other.running,
            waiting=self.waiting + other.waiting,
            workers=self.workers + other.workers,
            asked=self.asked + other.asked,
            seconds=max(self.seconds, other.seconds),
        )


class Pool(Protocol):
    """Runs units: `inline.InlinePool` in this process, `actors.ActorPool` on Ray."""

    @property
    def workers(self) -> int:
        """How many units could run at once."""

    @property
    def idle(self) -> int:
        """How many of those have no unit, running or waiting."""

    def activity(self) -> Activity:
        """What is running and waiting now."""

    def expect(self, units: int) -> None:
        """Have workers ready for this many units that are soon to come. 0 withdraws that."""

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
        """The function's result and its time, with each `Shared` argument's value in its place.

        A unit that is `last` lets all other waiting units go first. One that can use a `gpu`
        gets one where Ray has one free. With `keep`, the result is what that returns: on the
        worker if it can use the run's files, and otherwise on the driver. It may run twice.
        """

    async def with_files(
        self,
        stage: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        need: Need,
        last: bool = False,
    ) -> tuple[Any, Timing] | None:
        """The result and time of a function that uses the run's files, from a worker.

        None if the worker could not reach or read them, which leaves it to the caller. Otherwise
        it is like `call`.
        """


async def in_flight(
    work: Iterable[Coroutine[Any, Any, T] | None], limit: Callable[[int], int]
) -> AsyncIterator[T]:
    """Run coroutines up to `limit(number running)` at a time, and yield results as they come.

    A None among the `work` says that the next one has to wait for one that is running.
    """
    waiting = enumerate(work)
    running: set[asyncio.Task[T]] = set()
    done: asyncio.Queue[asyncio.Task[T]] = asyncio.Queue()  # `asyncio.wait` would visit them all
    while True:
        for place, coroutine in islice(waiting, max(limit(len(running)) - len(running), 0)):
            if coroutine is None:
                break
            context = copy_context()
            context.run(PLACE.set, place)
            task = asyncio.create_task(coroutine, context=context)
            running.add(task)
            task.add_done_callback(done.put_nowait)
        if not running:
            return
        try:
            async with asyncio.timeout(1):
                task = await done.get()
        except TimeoutError:
            continue
        running.remove(task)
        yield task.result()
        await asyncio.sleep(0)  # results come in bursts, during which free workers must get units


def detached(step: Callable[[], T]) -> Future[T]:
    """Begin a step that may never return, in a thread that does not hold up the process's end."""
    result: Future[T] = Future()

    def attempt() -> None:
        try:
            result.set_result(step())
        except Exception as error:
            result.set_exception(error)

    Thread(target=attempt, daemon=True).start()
    return result


def size_of(value: Any) -> int:
    """About the bytes of a shared input: arrays and lists of words, in any plain containers."""
    if is_dataclass(value):
        value = [getattr(value, part.name) for part in fields(value)]
    elif isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, list) and value and isinstance(value[0], str):
        return _WORD_BYTES * len(value)
    if isinstance(value, list | tuple):
        return sum(map(size_of, value))
    return getattr(value, "nbytes", 0)


def execute(
    stage: str, function: Callable[..., Any], arguments: Sequence[Any], node: str, threads: int
) -> tuple[Any, Timing]:
    """Run one unit with this many search threads, and return its result and its time.

    BLAS gets one thread, as its rounding depends on their number.
    """
    start, clock = time.time(), time.perf_counter()
    THREADS.set(threads)
    NODE.set(node)
    try:
        with threadpool_limits(1):
            value = function(*arguments)
    except DistbliError:
        raise
    except Exception as error:
        raise UnitError(f"{stage} failed: {type(error).__name__}: {error}") from error
    return value, Timing(stage, node, start, time.perf_counter() - clock)


def load_read_only(shared: Shared) -> Any:
    """As Ray delivers it, so that no unit can change another's input. Arrays are not copied."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(shared.load(), protocol=5, buffer_callback=buffers.append)
    return pickle.loads(pickled, buffers=[buffer.raw().toreadonly() for buffer in buffers])


class RecentInputs:
    """The shared inputs of a process's last few units, with whatever each has cached since."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}  # by fingerprint, the most recently used last

    def get(self, fingerprint: str, load: Callable[[], Any]) -> Any:
        """The input with this fingerprint. It is loaded unless it is here."""
        value = self._values.pop(fingerprint) if fingerprint in self._values else load()
        self._values[fingerprint] = value
        if len(self._values) > _RECENT_INPUTS:
            del self._values[next(iter(self._values))]
        return value
