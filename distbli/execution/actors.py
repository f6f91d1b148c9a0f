"""Units on Ray actors: their shared inputs, and another try after a loss.

The driver owns every shared object and all state, so a lost actor is simply replaced.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import ray
from ray import exceptions

from distbli.core.errors import UnitError, WorkersLost
from distbli.core.once import Once
from distbli.execution.capacity import Capacity, in_gb
from distbli.execution.crew import Actor, Crew
from distbli.execution.pool import USUAL_NEED, Activity, Keep, Need, Shared, size_of
from distbli.execution.ray_site import RaySite, ask, cause_of, last_line
from distbli.execution.worker import Call, Outcome
from distbli.store.records import Timing

_TRIES = 5
_TIDY_SECONDS = 5.0
_LOST = (
    exceptions.RayActorError,
    exceptions.WorkerCrashedError,
    exceptions.NodeDiedError,
    exceptions.OutOfMemoryError,
)
# Sends a unit to an actor, given the references of its shared inputs.
_Send = Callable[[Actor, list[Any]], Awaitable[Outcome]]


class _Stored(NamedTuple):
    """A shared input in Ray's object store."""

    ref: Any
    size: int
    node: str | None  # where a worker left it


class _Copy:
    """The place of one shared input. It is emptied when the input is lost, or in a node's way."""

    stored: asyncio.Future[_Stored] | None = None

    @property
    def node(self) -> str | None:
        """The node that holds it, if a worker has loaded it."""
        stored = self.stored
        if stored is None or not stored.done() or stored.cancelled() or stored.exception():
            return None
        return stored.result().node


class ActorPool:
    """A `Pool` on the actors of a `site`. An embedded Ray serves no other job."""

    def __init__(self, site: RaySite, capacity: Capacity, is_embedded: bool) -> None:
        self._site, self._is_embedded = site, is_embedded
        self._crew = Crew(site, capacity, site.settings, is_embedded)
        self._gpu_crew: Crew | None = None
        self._units: Counter[Crew] = Counter()  # that run or wait
        self._once = Once()
        self._upkeep = asyncio.TaskGroup()
        self._copies: WeakValueDictionary[str, _Copy] = WeakValueDictionary()

    @property
    def workers(self) -> int:
        """See `Pool.workers`."""
        return self._crew.workers

    @property
    def idle(self) -> int:
        """See `Pool.idle`."""
        return max(self._crew.workers - self._crew.units, 0)

    def expect(self, units: int) -> None:
        """See `Pool.expect`."""
        self._crew.expect(units)

    def activity(self) -> Activity:
        """See `Pool.activity`."""
        on_cores = self._crew.activity()
        return on_cores.beside(self._gpu_crew.activity()) if self._gpu_crew else on_cores

    async def maintain(self) -> None:
        """Keep the actors in step with the work, until cancelled. Raises if a wait cannot end."""
        async with self._upkeep:
            self._upkeep.create_task(self._crew.maintain())
            while True:
                await asyncio.sleep(_TIDY_SECONDS)
                if not self._is_embedded:
                    self._vacate()

    def _vacate(self) -> None:
        """Drop the inputs on nodes without an actor: an autoscaler would keep those nodes."""
        held = {None, *self._crew.nodes}
        for copy in list(self._copies.values()):
            if copy.node not in held:
                copy.stored = None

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
        """See `Pool.call`. A unit that loses its worker is tried on another."""
        crew = await self._crew_for_gpu() if gpu else self._crew
        call, shared = _packed(stage, function, arguments)

        async def send(actor: Actor, refs: list[Any]) -> Outcome:
            keep_there = keep if actor.reaches_files else None
            sent = call._replace(threads=crew.threads(), keep=keep_there)
            return await actor.handle.run.remote(sent, *refs)

        self._units[crew] += 1
        try:
            done = await self._attempt(crew, stage, send, need, shared, last)
        finally:
            self._units[crew] -= 1
        if done.timing is None:
            raise done.error or UnitError(f"{stage} gave no result")
        if not keep or done.is_kept:
            return done.value, done.timing
        kept = await asyncio.to_thread(keep, done.value, done.timing)
        if done.error:
            self._site.note_fallback(f"{done.timing.node}: {done.error}")
        return kept, done.timing

    async def with_files(
        self,
        stage: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        need: Need,
        last: bool = False,
    ) -> tuple[Any, Timing] | None:
        """See `Pool.with_files`."""
        call, shared = _packed(stage, function, arguments)

        async def send(actor: Actor, refs: list[Any]) -> Outcome:
            return await actor.handle.run.remote(call._replace(threads=self._crew.threads()), *refs)

        done = await self._attempt_with_files(stage, send, need, shared, last)
        return (done.value, done.timing) if done.timing else None

    async def _attempt_with_files(
        self, stage: str, send: _Send, need: Need, shared: Sequence[Shared] = (), last: bool = False
    ) -> Outcome:
        """An outcome without a timing leaves the work to the driver."""

        async def if_reaching(actor: Actor, refs: list[Any]) -> Outcome:
            return await send(actor, refs) if actor.reaches_files else Outcome()

        if self._site.leaves_files_to_driver:
            return Outcome()
        done = await self._attempt(self._crew, stage, if_reaching, need, shared, last)
        if isinstance(done.error, UnitError):
            raise done.error
        return done

    async def _attempt(
        self,
        crew: Crew,
        stage: str,
        send: _Send,
        need: Need,
        shared: Sequence[Shared] = (),
        last: bool = False,
    ) -> Outcome:
        """`send` a unit and its inputs' references to an actor; after a loss, to another."""
        tries = 0
        while tries < _TRIES:
            making = {item: self._share(item) for item in shared}
            if not all(future.done() for future in making.values()):
                await asyncio.shield(asyncio.gather(*making.values()))
            stored = {item: future.result() for item, future in making.items()}
            size = need.given(sum(copy.size for copy in stored.values()))
            actor = await crew.acquire(stage, size if crew is self._crew else 1, last)
            try:
                done = await send(actor, [stored[item].ref for item in shared])
            except exceptions.ObjectLostError as error:
                crew.release(actor)
                tries, reason = tries + 1, "its inputs were lost with their node"
                # Ray names one object, but all others on its node are gone too.
                named = error.object_ref_hex
                lost = {copy.node for copy in stored.values() if copy.ref.hex() == named}
                for item, future in making.items():
                    if item.copy.stored is future and stored[item].node in lost:
                        item.copy.stored = None
                continue
            except _LOST as error:
                cause = cause_of(error)
                if not crew.lose(actor, cause):  # a try with more memory is a free one
                    tries += 1
                reason = last_line(error) if cause == "node" else _short_of(size, actor)
                continue
            except exceptions.RayError as error:
                done = Outcome(error=UnitError(f"{stage} failed: {last_line(error)}"))
            crew.release(actor, done.timing.seconds if done.timing else None)
            return done
        raise WorkersLost(f"{stage} lost its worker {_TRIES} times: {reason}")

    def _share(self, item: Shared) -> asyncio.Future[_Stored]:
        item.copy = copy = self._copies.setdefault(item.fingerprint, _Copy())
        stored = copy.stored
        if stored is None or (stored.done() and isinstance(stored.exception(), WorkersLost)):
            stored = copy.stored = asyncio.ensure_future(self._store(item))
        return stored

    async def _store(self, item: Shared) -> _Stored:
        """Put an input in Ray's store: from a worker that can read it, or else from the driver."""

        async def send(actor: Actor, _: list[Any]) -> Outcome:
            answer, ref = actor.handle.fetch.remote(item.fetch)
            done = await answer
            return done._replace(value=_Stored(ref, done.value, actor.node))

        def put() -> _Stored:
            value = item.load()
            return _Stored(self._site.put(value), size_of(value), node=None)

        if item.fetch:
            done = await self._attempt_with_files(item.fetch_stage, send, item.fetch_need)
            if done.timing:
                item.timing = done.timing
                return done.value
        return await asyncio.to_thread(put)

    async def _crew_for_gpu(self) -> Crew:
        """The actors that hold GPUs while there are units for them; the usual ones without any."""
        is_held = self._gpu_crew and (self._units[self._gpu_crew] or self._gpu_crew.nodes)
        if not is_held and (await ask(ray.available_resources)).get("GPU", 0) < 1:
            return self._crew
        return await self._once("gpus", self._start_gpu_crew)

    async def _start_gpu_crew(self) -> Crew:
        settings = replace(self._site.settings, num_cpus=None, memory_gb=None)
        site = replace(self._site, settings=settings, modules=(), resource="GPU")
        self._gpu_crew = Crew(site, await site.survey(), settings, is_embedded=False)
        self._upkeep.create_task(self._gpu_crew.maintain())
        return self._gpu_crew


def _packed(
    stage: str, function: Callable[..., Any], arguments: Sequence[Any]
) -> tuple[Call, list[Shared]]:
    """A unit's call, and the shared inputs that go beside it."""
    shared = {at: value for at, value in enumerate(arguments) if isinstance(value, Shared)}
    plain = [None if at in shared else value for at, value in enumerate(arguments)]
    keys = {at: item.fingerprint for at, item in shared.items()}
    return Call(stage, function, plain, keys), list(shared.values())


def _short_of(need: int, actor: Actor) -> str:
    return (
        f"it was killed, probably for memory. The estimate was {in_gb(need)}, and "
        f"{in_gb(actor.memory)} were reserved: raise ray.memory_gb, or lower data.max_words"
    )
