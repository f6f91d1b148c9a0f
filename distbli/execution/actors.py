"""A pool of Ray actors, one for each core of the cluster as it is now.

The driver owns every shared object and all state, so a lost actor is simply replaced.
"""

import asyncio
import logging
import os
import socket
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import ray
from ray import exceptions

from distbli.core.errors import ClusterError, DistbliError, UnitError, WorkersLost
from distbli.execution.pool import Shared, execute
from distbli.store.records import Timing

_LOG = logging.getLogger("distbli")
T = TypeVar("T")
_TRIES = 5
_FAILED_STARTS = 3  # in a row, beyond one for each actor
_POLL_SECONDS = 1.0
_PATIENCE_SECONDS = 60
_KEPT_INPUTS = 4
_LOST = (
    exceptions.RayActorError,
    exceptions.WorkerCrashedError,
    exceptions.NodeDiedError,
    exceptions.OutOfMemoryError,
    exceptions.ObjectLostError,
)


class Worker:
    """One actor. `home` is the user's, where Ray was started under another."""

    def __init__(self, home: str | None) -> None:
        if home is not None:
            os.environ["HOME"] = home
        node_id = ray.get_runtime_context().get_node_id()
        self.node = f"{socket.gethostname()}/{node_id[:8]}"
        self._recent: dict[str, Any] = {}

    def ready(self, modules: Sequence[str] = ()) -> str:
        """Import the `modules` that units will need, and return the node's name."""
        # Thread limits reach only the libraries that are loaded, and timings leave imports out.
        for module in modules:
            import_module(module)
        return self.node

    def run(
        self,
        stage: str,
        function: Callable[..., Any],
        threads: int,
        keys: list[str | None],
        *arguments: Any,
    ) -> Any:
        """The unit's result and time, or its error. `keys` name the arguments that are shared."""
        values = list(map(self._familiar, keys, arguments))
        try:
            return execute(stage, function, values, self.node, threads)
        except DistbliError as error:
            return error

    def _familiar(self, key: str | None, value: Any) -> Any:
        """The copy of a shared input that a recent unit used, with what it has cached since."""
        if key is None:
            return value
        value = self._recent[key] = self._recent.pop(key, value)
        if len(self._recent) > _KEPT_INPUTS:
            del self._recent[next(iter(self._recent))]
        return value


@dataclass(frozen=True)
class _Actor:
    handle: Any
    node: str


class ActorPool:
    """Up to `limit` actors, or one for each core. Each imports `modules` before its first unit."""

    def __init__(
        self, limit: int | None, home: str | None, modules: Sequence[str], resource: str = "CPU"
    ) -> None:
        self._resource = resource
        self._gpus: tuple[ActorPool, asyncio.Task[None]] | None = None
        self._gpu_units = 0
        self._limit, self._home, self._modules = limit, home, modules
        self._handles: set[Any] = set()
        self._idle: deque[_Actor] = deque()
        self._suspects: list[_Actor] = []
        self._waiting: deque[asyncio.Future[_Actor]] = deque()
        self._yielding: deque[asyncio.Future[_Actor]] = deque()
        self._objects: WeakValueDictionary[str, asyncio.Future[Any]] = WeakValueDictionary()
        self._failed_starts = 0
        self._started = False
        self.workers = limit or 1

    async def maintain(self) -> None:
        """Keep one actor for each core, until cancelled. Raises if none can be started."""
        needs = {"num_cpus": 1} if self._resource == "CPU" else {"num_cpus": 0, "num_gpus": 1}
        remote = ray.remote(**needs)(Worker)  # type: ignore[call-overload]
        warn_at = time.monotonic() + _PATIENCE_SECONDS
        try:
            async with asyncio.TaskGroup() as starting:
                while True:
                    # Actors beyond the cores stay pending, which an autoscaler answers.
                    cores = self._limit or int((await _cluster_resources()).get(self._resource, 0))
                    self.workers = max(cores, 1)
                    for _ in range(self.workers - len(self._handles)):
                        self._handles.add(handle := remote.remote(self._home))
                        starting.create_task(self._await_start(handle))
                    while self._suspects:
                        starting.create_task(self._recheck(self._suspects.pop()))
                    if not self._started and time.monotonic() > warn_at:
                        warn_at = float("inf")
                        _LOG.warning(
                            f"still waiting for a free {self._resource} on the Ray cluster"
                        )
                    await asyncio.sleep(_POLL_SECONDS)
        finally:
            for handle in self._handles:
                ray.kill(handle)

    async def _await_start(self, handle: Any) -> None:
        try:
            node = await handle.ready.remote(self._modules)
        except exceptions.RayError as error:
            self._discard(handle)
            self._failed_starts += 1
            # Once one has started, a failure is more likely a lost node than a bad installation.
            if not self._started and self._failed_starts > _FAILED_STARTS + self.workers:
                raise ClusterError(
                    f"workers cannot start; is distbli installed on every node? {_last_line(error)}"
                ) from None
            if self._started and self._failed_starts == _FAILED_STARTS + self.workers:
                _LOG.warning(f"some workers cannot start: {_last_line(error)}")
        else:
            self._failed_starts, self._started = 0, True
            self._release(_Actor(handle, node))

    async def _recheck(self, actor: _Actor) -> None:
        try:
            await actor.handle.ready.remote()
        except exceptions.RayError:
            self._discard(actor.handle)
        else:
            self._release(actor)

    def _discard(self, handle: Any) -> None:
        self._handles.discard(handle)
        ray.kill(handle)

    async def _acquire(self, last: bool) -> _Actor:
        if self._idle:
            return self._idle.popleft()
        queue = self._yielding if last else self._waiting
        queue.append(waiter := asyncio.get_running_loop().create_future())
        return await waiter

    def _release(self, actor: _Actor) -> None:
        while queue := self._waiting or self._yielding:
            if not (waiter := queue.popleft()).done():
                waiter.set_result(actor)
                return
        self._idle.append(actor)

    async def _share(self, item: Any) -> Any:
        if not isinstance(item, Shared):
            return item
        item.copy = self._objects.get(item.fingerprint)
        if item.copy is None:
            put = asyncio.to_thread(lambda: [ray.put(item.load())])
            item.copy = self._objects[item.fingerprint] = asyncio.ensure_future(put)
        return (await asyncio.shield(item.copy))[0]

    async def call(
        self,
        stage: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        last: bool = False,
        gpu: bool = False,
    ) -> tuple[Any, Timing]:
        """See `Pool.call`. A unit that loses its worker is tried on another."""
        if gpu and (await _cluster_resources(free=True)).get("GPU", 0) + self._gpu_units >= 1:
            return await self._on_gpu(stage, function, arguments)
        values = [await self._share(item) for item in arguments]
        keys = [item.fingerprint if isinstance(item, Shared) else None for item in arguments]
        for _ in range(_TRIES):
            actor = await self._acquire(last)
            threads = 1 + sum(other.node == actor.node for other in self._idle)
            try:
                result = await actor.handle.run.remote(stage, function, threads, keys, *values)
            except _LOST as error:
                reason = _last_line(error)
                self._discard(actor.handle)
                # Idle actors must answer again, or those of lost nodes would use up the tries.
                self._suspects += self._idle
                self._idle.clear()
                continue
            except exceptions.RayError as error:
                result = UnitError(f"{stage} failed: {_last_line(error)}")
            self._release(actor)
            if isinstance(result, DistbliError):
                raise result
            return result
        raise WorkersLost(f"{stage} lost its worker {_TRIES} times; is memory short? {reason}")

    async def _on_gpu(self, *unit: Any) -> tuple[Any, Timing]:
        """Actors of their own hold the GPUs, and only while there are such units."""
        if self._gpus is None:
            own = ActorPool(None, self._home, (), "GPU")
            self._gpus = own, asyncio.create_task(own.maintain())
        pool, upkeep = self._gpus
        self._gpu_units += 1
        try:
            return await beside(pool.call(*unit), upkeep)
        finally:
            self._gpu_units -= 1
            if not self._gpu_units:
                upkeep.cancel()
                self._gpus = None


async def beside(work: Awaitable[T], upkeep: asyncio.Task[None]) -> T:
    """What `work` returns, unless the task that keeps its pool up fails first."""
    tasks = [asyncio.ensure_future(work), upkeep]
    done, _ = await asyncio.wait(tasks, return_when="FIRST_COMPLETED")
    try:
        return done.pop().result()  # type: ignore[return-value]
    except ExceptionGroup as group:
        raise group.exceptions[0] from None


async def _cluster_resources(free: bool = False) -> dict[str, float]:
    try:
        return await asyncio.to_thread(ray.available_resources if free else ray.cluster_resources)
    except (exceptions.RayError, OSError) as error:
        raise ClusterError(f"the Ray cluster no longer answers: {_last_line(error)}") from None


def _last_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1][:300]
