"""A made-up cluster on a made-up clock, for the real scheduler. It starts no process."""

import asyncio
import selectors
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

from distbli.execution.capacity import Capacity, Node
from distbli.execution.crew import Actor

T = TypeVar("T")


class _SkippingSelector(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[Any]:
        if timeout is None:
            raise RuntimeError("every task waits for another")
        self.now += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    """Its clock jumps to the next timer, and what would go to a thread is done on the spot."""

    def __init__(self) -> None:
        super().__init__(clock := _SkippingSelector())
        self._clock = clock

    def time(self) -> float:
        return self._clock.now

    def spend(self, seconds: float) -> None:
        """Let time pass in which the loop can do nothing else."""
        self._clock.now += seconds

    def run_in_executor(self, _: Any, function: Callable[..., Any], *arguments: Any) -> Any:  # type: ignore[override]
        async def call() -> Any:
            return function(*arguments)

        return self.create_task(call())


def simulate(coroutine: Coroutine[Any, Any, T]) -> T:
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(coroutine)


@dataclass(eq=False)
class Handle:
    memory: int
    placed: asyncio.Event = field(default_factory=asyncio.Event)
    node: str = ""


class SimulatedSite:
    """Places actors as Ray does: on a node with a free core and the memory, or else later."""

    def __init__(self, nodes: dict[str, Node], start_seconds: float = 3, can_grow: bool = False):
        self.nodes, self.start_seconds, self.can_grow = nodes, start_seconds, can_grow
        self.pending: list[Handle] = []
        self.placed: dict[str, list[Handle]] = {}

    @property
    def held(self) -> int:
        return sum(map(len, self.placed.values()))

    def create(self, memory: int) -> Handle:
        self.pending.append(handle := Handle(memory))
        self._place(handle)
        return handle

    async def ready(self, actor: Actor) -> None:
        await actor.handle.placed.wait()
        await asyncio.sleep(0 if actor.node else self.start_seconds)
        actor.node, actor.reaches_files = actor.handle.node, True

    def kill(self, handle: Handle) -> None:
        if handle in self.pending:
            self.pending.remove(handle)
        elif handle in self.placed.get(handle.node, ()):
            self.placed[handle.node].remove(handle)
            self._place_pending()

    async def survey(self) -> Capacity:
        self._place_pending()
        return Capacity(dict(self.nodes), self.can_grow)

    def _place_pending(self) -> None:
        for handle in list(self.pending):
            self._place(handle)

    def _place(self, handle: Handle) -> None:
        for name, node in self.nodes.items():
            there = self.placed.setdefault(name, [])
            if (
                len(there) < node.slots
                and sum(a.memory for a in there) + handle.memory <= node.memory
            ):
                self.pending.remove(handle)
                there.append(handle)
                handle.node = name
                handle.placed.set()
                return
