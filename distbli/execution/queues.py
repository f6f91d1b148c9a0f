"""The units that wait for an actor of one size, why they do, and when that is no use."""

import asyncio
import heapq
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from distbli.core.errors import ClusterError, WorkersLost
from distbli.core.messages import LOG
from distbli.execution.capacity import Capacity, in_gb
from distbli.execution.settings import RaySettings

_QUIET_SECONDS = 15.0  # a start takes a few
_WAIT_SECONDS, _AUTOSCALER_SECONDS = 120.0, 900.0


class Waiter(NamedTuple):
    """A unit that is ready, and needs these bytes."""

    turn: tuple[bool, int, int]  # whether it goes last, its job's place, and its own arrival
    stage: str
    need: int
    served: asyncio.Future[Any]


def patience(settings: RaySettings, capacity: Capacity) -> float:
    """The seconds to wait for a node that is not there."""
    if settings.wait_seconds is not None:
        return settings.wait_seconds
    return _AUTOSCALER_SECONDS if capacity.can_grow else _WAIT_SECONDS


class Queue:
    """The units that wait for an actor of at least `size` bytes, in their turn."""

    def __init__(self, size: int, settings: RaySettings, now: float) -> None:
        self.size, self._settings, self.began = size, settings, now
        self._heap: list[Waiter] = []
        self._stages: Counter[str] = Counter()
        self._since: dict[str, float] = {}  # for each reason to wait, when it began
        self._said = ""

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def first(self) -> Waiter:
        """The unit whose turn it is."""
        return self._heap[0]

    def push(self, waiter: Waiter) -> None:
        """Add a unit."""
        heapq.heappush(self._heap, waiter)
        self._stages[waiter.stage] += 1

    def pop(self) -> Waiter:
        """Remove and return the unit whose turn it is."""
        self._stages[self.first.stage] -= 1
        return heapq.heappop(self._heap)

    def seconds(self, estimate: Mapping[str, float]) -> float:
        """The work that is waiting, given each stage's seconds."""
        return sum(estimate[stage] * count for stage, count in self._stages.items())

    def note_served(self) -> None:
        """Note that there is an actor for these units, so that their wait needs no reason."""
        self._since, self._said = {}, ""

    def note_crowded_out(self, now: float) -> None:
        """Note that a node could hold their actor, and that Ray has not started it."""
        self._since = {"crowded": (since := self._since.get("crowded", now))}
        if now - since > _QUIET_SECONDS:
            self._say(
                f"waiting for a free core with {in_gb(self.size)} of memory: "
                "other work holds the cluster, or a worker is slow to start"
            )

    def note_no_node(self, now: float, capacity: Capacity, had_one: bool) -> None:
        """Note that no node could hold their actor. If none comes, they fail, or the whole run."""
        self._since = {"missing": (since := self._since.get("missing", now))}
        seconds = patience(self._settings, capacity)
        wanted = f"{in_gb(self.size)} of memory" if capacity.nodes else "a core"
        lack = f"no node of the Ray cluster offers {wanted}"
        if (capacity.can_grow or had_one or not capacity.nodes) and now - since < seconds:
            remedy = "the autoscaler to add one" if capacity.can_grow else "one to join"
            self._say(f"{lack}: waiting up to {seconds:g} s for {remedy}")
        elif not capacity.nodes:
            raise ClusterError(f"{lack} after {seconds:g} s: add one, or raise ray.wait_seconds")
        else:
            while self:
                if not (waiter := self.pop()).served.done():
                    waiter.served.set_exception(WorkersLost(self._too_large(waiter, capacity)))

    def _too_large(self, waiter: Waiter, capacity: Capacity) -> str:
        largest = f"the largest node offers {in_gb(capacity.largest)}"
        if self._settings.memory_gb:
            return f"each worker asks for {in_gb(self.size)}, and {largest}: lower ray.memory_gb"
        need = waiter.need if waiter.need > capacity.largest else self.size
        return (
            f"{waiter.stage} needs about {in_gb(need)} of memory, and {largest}: lower "
            "data.max_words, use larger nodes, or replace the estimate with ray.memory_gb"
        )

    def _say(self, reason: str) -> None:
        if reason != self._said:
            self._said = reason
            LOG.warning(reason)
