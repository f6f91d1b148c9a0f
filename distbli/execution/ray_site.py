"""Ray as the place that a crew's actors come from."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import ray
from ray import exceptions

from distbli.core.errors import ClusterError
from distbli.core.messages import LOG
from distbli.execution.capacity import Capacity, Node
from distbli.execution.crew import Actor, Cause, StartFailed
from distbli.execution.settings import RaySettings
from distbli.execution.worker import Worker

_GROUP_LABEL = "ray.io/node-group"  # on the nodes of KubeRay and of Ray's own launcher


@dataclass
class RaySite:
    """Actors that each hold one of `resource`, get `home` back, and import `modules` first.

    `check_access` raises on a worker that cannot use the run's files. With none, all can.
    """

    settings: RaySettings
    home: str | None
    modules: Sequence[str]
    check_access: Callable[[], None] | None
    resource: str = "CPU"
    some_reach_files: bool = False  # of the actors so far
    some_are_cut_off: bool = False

    def __post_init__(self) -> None:
        self._class, self._has_warned = ray.remote(Worker), False

    @property
    def leaves_files_to_driver(self) -> bool:
        """Whether it is no use offering a worker any file."""
        all_are_cut_off = self.some_are_cut_off and not self.some_reach_files
        return self.settings.files == "driver" or all_are_cut_off

    def create(self, memory: int) -> Any:
        """See `Site.create`. One with a GPU reserves nothing else, which the rest may all hold."""
        needs = {"num_cpus": 1, "memory": memory}
        if self.resource == "GPU":
            needs = {"num_cpus": 0, "num_gpus": 1}
        return self._class.options(**needs, enable_task_events=False).remote(self.home)  # type: ignore[attr-defined]

    async def ready(self, actor: Actor) -> None:
        """See `Site.ready`."""
        is_allowed = self.settings.files != "driver"
        try:
            check = self.check_access if is_allowed else None
            actor.node, problem = await actor.handle.ready.remote(self.modules, check)
        except exceptions.RayError as error:
            if cause_of(error) == "node" or isinstance(error, exceptions.RayTaskError):
                raise StartFailed(
                    f"is distbli installed on every node? {last_line(error)}"
                ) from None
            raise StartFailed("they are killed at once, probably for memory") from None
        actor.reaches_files = is_allowed and not problem
        self.some_reach_files |= actor.reaches_files
        if problem and self.settings.files == "workers":
            raise ClusterError(f"ray.files=workers, but on {problem}")
        if problem:
            self.some_are_cut_off = True
            self.note_fallback(problem)

    def note_fallback(self, problem: str) -> None:
        """Say once that a worker could not use the run's files."""
        if not self._has_warned:
            self._has_warned = True
            LOG.warning(f"the driver reads and writes for workers that cannot, as on {problem}")

    def put(self, value: Any) -> Any:
        """Store one of the driver's values for the actors, and return its reference."""
        return ray.put(value)

    def kill(self, handle: Any) -> None:
        """See `Site.kill`."""
        ray.kill(handle)

    async def survey(self) -> Capacity:
        """See `Site.survey`."""
        alive = [node for node in await ask(ray.nodes) if node["Alive"]]
        offers = {node["NodeID"]: node["Resources"] for node in alive}
        nodes = {
            name: Node(int(offer[self.resource]), int(offer.get("memory", 0)))
            for name, offer in offers.items()
            if offer.get(self.resource, 0) >= 1
        }
        return Capacity(nodes, any(_GROUP_LABEL in node.get("Labels", {}) for node in alive))


async def ask(question: Callable[[], Any]) -> Any:
    """The answer of Ray's head to a call that blocks."""
    try:
        return await asyncio.to_thread(question)
    except (exceptions.RayError, OSError) as error:
        raise ClusterError(f"the Ray cluster no longer answers: {last_line(error)}") from None


def cause_of(error: Exception) -> Cause:
    """Why an actor died. For an actor, Ray tells that only in words."""
    if isinstance(error, exceptions.OutOfMemoryError) or "low on memory" in str(error):
        return "memory"
    return "killed" if "OOM killer" in str(error) else "node"


def last_line(error: Exception) -> str:
    """The end of one of Ray's long messages."""
    return (str(error).strip().splitlines() or [type(error).__name__])[-1][:300]
