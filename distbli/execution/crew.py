"""Which actors to hold, and which unit each gets next. Ray places them, and is not known here.

An actor reserves one core and some memory for life. One that Ray cannot place stays pending, and
that is the demand which an autoscaler answers.
"""

import asyncio
import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from distbli.core.errors import ClusterError
from distbli.core.messages import LOG
from distbli.execution.capacity import GB, Capacity
from distbli.execution.pool import PLACE, Activity
from distbli.execution.queues import Queue, Waiter, patience
from distbli.execution.settings import RaySettings

Cause = Literal["memory", "killed", "node"]  # Ray's own kill for memory; any other; a lost node
_USUAL_SIZE = GB  # on a shared cluster; enough for 50,000 words, so most runs need no other
_IDLE_SECONDS = 5.0  # about two starts of an actor
_SURPLUS_SECONDS = 1.0
_OVERSIZED_SECONDS = 30.0
_SOONEST_REVIEW, _LATEST_REVIEW = 0.05, 1.0  # seconds between two looks at the demand
_SURVEY_SECONDS = 5.0
_GUESSED_UNIT_SECONDS, _GUESSED_START_SECONDS = 1.0, 3.0
_KILLS_APART_SECONDS = 600.0
_FAILED_STARTS = 3
_WORKERS_FROM_ZERO = 32


class StartFailed(Exception):
    """An actor died before its first unit."""


class Site(Protocol):
    """Where actors come from."""

    def create(self, memory: int) -> Any:
        """Ask for an actor that reserves this many bytes, and return its handle."""

    async def ready(self, actor: "Actor") -> None:
        """Wait until the actor answers, and note where it is. Raises `StartFailed`."""

    def kill(self, handle: Any) -> None:
        """End an actor, or withdraw the request for it."""

    async def survey(self) -> Capacity:
        """The cluster as it is now."""


@dataclass(eq=False)
class Actor:
    """An actor that is asked for, idle or busy. `since` is when that began, in the loop's time."""

    handle: Any
    memory: int
    since: float
    node: str = ""
    reaches_files: bool = False
    stage: str = ""  # of its unit
    used: int = 0  # the size of actor that this unit waited for


class Crew:
    """The actors of one run. On an embedded Ray there is no other job to leave cores to."""

    def __init__(
        self, site: Site, capacity: Capacity, settings: RaySettings, is_embedded: bool
    ) -> None:
        self._site, self._capacity = site, capacity
        self._settings, self._is_embedded = settings, is_embedded
        self._now = asyncio.get_running_loop().time
        self._asked: dict[Actor, asyncio.Task[None]] = {}
        self._idle: list[Actor] = []  # the last to finish is the first to be used
        self._busy: set[Actor] = set()
        self._queues: dict[int, Queue] = {}
        self._changed, self._arrivals = asyncio.Event(), itertools.count()
        self._usual = capacity.share(math.inf if is_embedded and capacity.nodes else _USUAL_SIZE)
        self._last_used: dict[int, float] = {}  # when a unit of each size ended
        self._least = 0  # raised by kills for memory
        self._most_slots, self._most_memory = capacity.slots, capacity.largest
        self._units: Counter[str] = Counter()
        self._seconds: dict[str, float] = defaultdict(float)
        self._start_seconds: float | None = None
        self._failures: list[tuple[float, str]] = []  # of starts, since the last that worked
        self._last_kill = -math.inf
        self._has_begun = False
        self._expected = 0

    @property
    def workers(self) -> int:
        """How many units to keep ready. Lost nodes still count, so they are asked for again."""
        return self._settings.num_cpus or self._most_slots or _WORKERS_FROM_ZERO

    @property
    def nodes(self) -> set[str]:
        """The ids of the nodes that hold an actor."""
        return {actor.node for actor in (*self._idle, *self._busy)}

    @property
    def waiting(self) -> int:
        """The number of units that have no actor yet."""
        return sum(len(queue) for queue in self._queues.values())

    @property
    def units(self) -> int:
        """The number of units that are running or waiting."""
        return len(self._busy) + self.waiting

    def threads(self) -> int:
        """For a unit that begins now: its core, and on an embedded Ray those without work."""
        return 1 + max(self._capacity.slots - self.units, 0) if self._is_embedded else 1

    def expect(self, units: int) -> None:
        """Hold actors for this many units, as far as there are cores, though none waits yet."""
        self._expected = units
        self._changed.set()

    def activity(self) -> Activity:
        """What is running and waiting."""
        now, estimate = self._now(), self._estimates()
        work = [max(estimate[actor.stage] - (now - actor.since), 0) for actor in self._busy]
        waiting = sum(queue.seconds(estimate) for queue in self._queues.values())
        workers = len(self._busy) + len(self._idle)
        seconds = max([(sum(work) + waiting) / max(workers, 1), *work])
        running = Counter(actor.stage for actor in self._busy)
        return Activity(running, self.waiting, workers, len(self._asked), seconds)

    async def acquire(self, stage: str, need: int, last: bool = False) -> Actor:
        """An actor for a unit that needs this many bytes. Hand it to `release` or `lose`."""
        self._has_begun = True
        served = asyncio.get_running_loop().create_future()
        turn = last, PLACE.get(), next(self._arrivals)
        size = self._enqueue(Waiter(turn, stage, need, served))
        if actor := next((idle for idle in reversed(self._idle) if idle.memory >= size), None):
            self._idle.remove(actor)
            self._employ(actor)
        else:
            self._changed.set()
        try:
            return await served
        except asyncio.CancelledError:
            if served.done() and not served.cancelled() and not served.exception():
                self.release(served.result())
            raise

    def release(self, actor: Actor, seconds: float | None = None) -> None:
        """Take back an actor whose unit took these `seconds`, or was not run."""
        if seconds is not None:
            self._units[actor.stage] += 1
            self._seconds[actor.stage] += seconds
        self._busy.remove(actor)
        self._last_used[actor.used] = self._now()
        if self._asked and self.waiting and self._is_oversized(actor):
            self._retire(actor)  # its memory may make room for several
        else:
            self._employ(actor)

    def _is_oversized(self, actor: Actor) -> bool:
        recent = self._now() - _OVERSIZED_SECONDS
        sizes = [size for size, time in self._last_used.items() if time > recent]
        return actor.memory > max(sizes + [size for size, queue in self._queues.items() if queue])

    def lose(self, actor: Actor, cause: Cause) -> bool:
        """Give up an actor that died in a unit. True if fewer will share its node from now on."""
        sharing = sum(other.node == actor.node for other in (*self._busy, *self._idle))
        self._busy.remove(actor)
        self._retire(actor)
        # Idle actors must answer again, or those of lost nodes would use up the unit's tries.
        while self._idle:
            self._await(self._idle.pop())
        if cause == "killed":  # perhaps by the kernel, for memory. One alone may be an accident.
            earlier, self._last_kill = self._last_kill, self._now()
            cause = "memory" if self._last_kill - earlier < _KILLS_APART_SECONDS else cause
        if actor.memory < self._least:
            return True
        node = self._capacity.nodes.get(actor.node)
        if cause != "memory" or node is None or sharing < 2:
            return False
        fewer = min(sharing - 1, math.ceil(0.7 * sharing))
        self._least = node.memory // fewer
        LOG.warning(
            f"a worker was killed in {actor.stage}, probably for memory: going on with at most "
            f"{fewer} at a time on such a node, not {sharing}"
        )
        self._requeue()
        return True

    async def maintain(self) -> None:
        """Keep the actors in step with the work, until cancelled. Raises if a wait cannot end."""
        surveying = asyncio.create_task(self._survey())
        try:
            if self._size(1) <= self._capacity.largest:
                self._ask(self._size(1))  # it starts while the first units are prepared
            while not surveying.done():
                self._changed.clear()
                self._review()
                await asyncio.sleep(_SOONEST_REVIEW)
                timer = asyncio.get_running_loop().call_later(_LATEST_REVIEW, self._changed.set)
                await self._changed.wait()
                timer.cancel()
            surveying.result()
        finally:
            surveying.cancel()
            for actor in (*self._asked, *self._idle, *self._busy):
                self._retire(actor)

    async def _survey(self) -> None:
        while True:
            await asyncio.sleep(_SURVEY_SECONDS)
            before, self._capacity = self._capacity, await self._site.survey()
            if self._capacity != before:
                self._most_slots = max(self._most_slots, self._capacity.slots)
                self._most_memory = max(self._most_memory, self._capacity.largest)
                self._usual = self._capacity.share(self._usual)  # never more, or actors would go
                self._requeue()

    def _size(self, need: int) -> int:
        if self._settings.memory_gb:
            return max(int(self._settings.memory_gb * GB), self._least)
        if need <= max(self._usual, self._least):
            return max(self._usual, self._least)
        return self._capacity.size_for(need)

    def _enqueue(self, waiter: Waiter) -> int:
        if (size := self._size(waiter.need)) not in self._queues:
            self._queues[size] = Queue(size, self._settings, self._now())
        self._queues[size].push(waiter)
        return size

    def _requeue(self) -> None:
        for waiter in [queue.pop() for queue in self._queues.values() for _ in range(len(queue))]:
            self._enqueue(waiter)
        idle, self._idle = self._idle, []
        for actor in idle:
            self._employ(actor)

    def _employ(self, actor: Actor) -> None:
        """Give a free actor the first unit that it can hold."""
        if actor.memory < self._least:
            return self._retire(actor)
        actor.since = self._now()
        while sizes := self._sizes_in_turn():
            first = sizes[0]
            if first > actor.memory and self._room() <= 1 and not self._has(first, asked=True):
                return self._retire(actor)  # its place is needed for a larger one
            if (size := next((size for size in sizes if size <= actor.memory), None)) is None:
                break
            if not (waiter := self._queues[size].pop()).served.done():
                actor.stage, actor.used = waiter.stage, size
                self._busy.add(actor)
                return waiter.served.set_result(actor)
        return self._idle.append(actor)

    def _sizes_in_turn(self) -> list[int]:
        """The sizes of actor that units wait for, that of the most urgent unit first."""
        queues = sorted(filter(None, self._queues.values()), key=lambda queue: queue.first.turn)
        return [queue.size for queue in queues]

    def _has(self, size: int, asked: bool = False) -> bool:
        actors = itertools.chain(self._busy, self._idle, self._asked if asked else ())
        return any(actor.memory >= size for actor in actors)

    def _room(self) -> float:
        limit = self._settings.num_cpus or (self._capacity.slots if self._is_embedded else math.inf)
        return limit - len(self._asked) - len(self._idle) - len(self._busy)

    def _ask(self, size: int) -> None:
        self._await(Actor(self._site.create(size), size, self._now()))

    def _await(self, actor: Actor) -> None:
        self._asked[actor] = asyncio.create_task(self._start(actor))

    async def _start(self, actor: Actor) -> None:
        began, is_new = self._now(), not actor.node
        try:
            await self._site.ready(actor)
        except StartFailed as error:
            if is_new:
                self._failures.append((self._now(), str(error)))
                await asyncio.sleep(_SURPLUS_SECONDS)  # so that a bad node is not tried flat out
            self._retire(actor)
            return
        if is_new:
            self._start_seconds = min(self._now() - began, self._start_seconds or math.inf)
            self._failures.clear()
        del self._asked[actor]
        self._employ(actor)

    def _retire(self, actor: Actor) -> None:
        if starting := self._asked.pop(actor, None):
            starting.cancel()
        self._site.kill(actor.handle)
        self._changed.set()

    def _review(self) -> None:
        now, estimate = self._now(), self._estimates()
        for starting in filter(asyncio.Task.done, self._asked.values()):
            starting.result()  # an error that is no failed start ends the run
        for queue in filter(None, self._queues.values()):
            self._watch(queue)
        self._queues = {size: queue for size, queue in self._queues.items() if queue}
        largest = max(self._queues, default=0)
        # An actor that is kept still goes when it is in the way of a larger one.
        is_kept = self._is_embedded or not self._has_begun or self._expected > 0
        for actor in list(self._idle):
            seconds = math.inf if is_kept else _IDLE_SECONDS
            if now - actor.since > (_SURPLUS_SECONDS if largest > actor.memory else seconds):
                self._idle.remove(actor)
                self._retire(actor)
        spare = list(self._asked)
        for size, queue in sorted(self._queues.items(), reverse=True):
            spare = self._provide(size, self._wanted(queue, estimate), spare)
        for actor in spare:
            if (largest > actor.memory or not is_kept) and now - actor.since > _SURPLUS_SECONDS:
                self._retire(actor)
        if largest <= (usual := self._size(1)) <= self._capacity.largest:
            held = len(self._asked) + len(self._idle) + len(self._busy)
            for _ in range(min(self._expected, self.workers) - held):
                self._ask(usual)

    def _provide(self, size: int, wanted: int, spare: list[Actor]) -> list[Actor]:
        """Have `wanted` actors of this size on their way. Returns those that are still `spare`."""
        coming = set([actor for actor in spare if actor.memory >= size][:wanted])
        spare = [actor for actor in spare if actor not in coming]
        for actor in coming:
            actor.since = self._now()
        if self._room() < 1 and spare and not self._has(size, asked=True):
            self._retire(spare.pop())
        for _ in range(int(min(wanted - len(coming), self._room()))):
            self._ask(size)
        return spare

    def _wanted(self, queue: Queue, estimate: dict[str, float]) -> int:
        """How many more actors a queue is worth. On a shared cluster each must repay its start."""
        if self._is_embedded:
            return len(queue)
        # A queue that has lasted is likely to last as long again, however short it is.
        seconds = queue.seconds(estimate) + self._now() - queue.began
        # A wait for a new node is no measure of a start.
        start = min(self._start_seconds or _GUESSED_START_SECONDS, 3 * _GUESSED_START_SECONDS)
        worth = int(seconds / max(start, _GUESSED_UNIT_SECONDS))
        return min(len(queue), max(worth, 0 if self._has(queue.size) else 1))

    def _estimates(self) -> dict[str, float]:
        """Each stage's mean seconds, or until one has ended, at least the age of its oldest."""
        estimate: dict[str, float] = defaultdict(lambda: _GUESSED_UNIT_SECONDS)
        for actor in self._busy:
            estimate[actor.stage] = max(estimate[actor.stage], self._now() - actor.since)
        estimate.update({stage: self._seconds[stage] / n for stage, n in self._units.items()})
        return estimate

    def _watch(self, queue: Queue) -> None:
        """Say why units have no actor, and end a wait that nothing else will."""
        if self._has(queue.size):
            queue.note_served()
            return
        self._check_starts()
        if queue.size > self._capacity.largest:
            queue.note_no_node(self._now(), self._capacity, had_one=queue.size <= self._most_memory)
        elif not self._is_embedded:
            queue.note_crowded_out(self._now())

    def _check_starts(self) -> None:
        """End the run if actors keep failing to start. If any has started, wait for nodes first."""
        if len(self._failures) > _FAILED_STARTS + len(self._asked):
            (first, _), (last, reason) = self._failures[0], self._failures[-1]
            is_lasting = last - first >= patience(self._settings, self._capacity)
            if self._start_seconds is None or is_lasting:
                raise ClusterError(f"workers cannot start: {reason}")
