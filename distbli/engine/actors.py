"""A pool of Ray actors, one for each core of the cluster as it is now.

The driver owns every shared object and all state, so a lost actor is simply replaced.
"""

import asyncio
import os
import socket
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import ray
from ray import exceptions

from distbli.engine.pool import Shared, execute
from distbli.errors import ClusterError, DistbliError, UnitError
from distbli.store.records import Timing

_TRIES = 5
_FAILED_STARTS = 10  # in a row, beyond one for each actor
_POLL_SECONDS = 1.0
_LOST = (
    exceptions.RayActorError,
    exceptions.WorkerCrashedError,
    exceptions.NodeDiedError,
    exceptions.OutOfMemoryError,
    exceptions.ObjectLostError,
)


class Worker:
    def __init__(self, home: str | None) -> None:
        if home is not None:
            os.environ["HOME"] = home
        node_id = ray.get_runtime_context().get_node_id()
        self.node = f"{socket.gethostname()}/{node_id[:8]}"

    def ready(self) -> str:
        # Thread limits reach only the libraries that are loaded, and timings leave imports out.
        import_module("distbli.align.finish")
        return self.node

    def run(self, stage: str, function: Callable[..., Any], threads: int, *arguments: Any) -> Any:
        try:
            return execute(stage, function, arguments, self.node, threads)
        except DistbliError as error:
            return error


@dataclass(frozen=True)
class _Actor:
    handle: Any
    node: str


class ActorPool:
    def __init__(self, limit: int | None, home: str | None) -> None:
        self._limit, self._home = limit, home
        self._handles: set[Any] = set()
        self._idle: deque[_Actor] = deque()
        self._waiting: deque[asyncio.Future[_Actor]] = deque()
        self._objects: dict[str, asyncio.Future[Any]] = {}
        self._failed_starts = 0
        self.workers = 1

    async def maintain(self) -> None:
        """Keep one actor for each core, until cancelled. Raises if none can be started."""
        remote = ray.remote(num_cpus=1)(Worker)
        try:
            async with asyncio.TaskGroup() as starting:
                while True:
                    # Actors beyond the cores stay pending, which an autoscaler answers.
                    cores = self._limit or int((await _cluster_resources()).get("CPU", 0))
                    self.workers = max(cores, 1)
                    for _ in range(self.workers - len(self._handles)):
                        self._handles.add(handle := remote.remote(self._home))
                        starting.create_task(self._await_start(handle))
                    await asyncio.sleep(_POLL_SECONDS)
        finally:
            for handle in self._handles:
                ray.kill(handle)

    async def _await_start(self, handle: Any) -> None:
        try:
            node = await handle.ready.remote()
        except exceptions.RayError as error:
            self._discard(handle)
            self._failed_starts += 1
            if self._failed_starts > _FAILED_STARTS + self.workers:
                raise ClusterError(
                    f"workers cannot start; is distbli installed on every node? {_last_line(error)}"
                ) from None
        else:
            self._failed_starts = 0
            self._release(_Actor(handle, node))

    def _discard(self, handle: Any) -> None:
        self._handles.discard(handle)
        ray.kill(handle)

    async def _acquire(self) -> _Actor:
        if self._idle:
            return self._idle.popleft()
        self._waiting.append(waiter := asyncio.get_running_loop().create_future())
        return await waiter

    def _release(self, actor: _Actor) -> None:
        while self._waiting:
            if not (waiter := self._waiting.popleft()).done():
                waiter.set_result(actor)
                return
        self._idle.append(actor)

    async def _share(self, item: Any) -> Any:
        if not isinstance(item, Shared):
            return item
        if item.fingerprint not in self._objects:
            put = asyncio.to_thread(lambda: [ray.put(item.load())])
            self._objects[item.fingerprint] = asyncio.ensure_future(put)
        return (await asyncio.shield(self._objects[item.fingerprint]))[0]

    async def call(
        self, stage: str, function: Callable[..., Any], arguments: Sequence[Any]
    ) -> tuple[Any, Timing]:
        values = [await self._share(item) for item in arguments]
        for _ in range(_TRIES):
            actor = await self._acquire()
            threads = 1 + sum(other.node == actor.node for other in self._idle)
            try:
                result = await actor.handle.run.remote(stage, function, threads, *values)
            except _LOST as error:
                reason = _last_line(error)
                self._discard(actor.handle)
                if isinstance(error, exceptions.RayActorError):
                    await self._drop_dead(actor.node)
                continue
            except exceptions.RayError as error:
                result = UnitError(f"{stage} failed: {_last_line(error)}")
            self._release(actor)
            if isinstance(result, DistbliError):
                raise result
            return result
        raise UnitError(f"{stage} lost its worker {_TRIES} times; is memory short? {reason}")

    async def _drop_dead(self, node: str) -> None:
        """Make a node's idle actors answer again, or its loss would use up a unit's tries."""
        suspects = [actor for actor in self._idle if actor.node == node]
        self._idle = deque(actor for actor in self._idle if actor.node != node)
        await asyncio.gather(*(self._await_start(actor.handle) for actor in suspects))


async def _cluster_resources() -> dict[str, float]:
    try:
        return await asyncio.to_thread(ray.cluster_resources)
    except (exceptions.RayError, OSError) as error:
        raise ClusterError(f"the Ray cluster no longer answers: {_last_line(error)}") from None


def _last_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1][:300]
