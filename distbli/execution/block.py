"""Units within a unit: a worker that has a whole block of jobs runs their units itself."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from distbli.execution.pool import (
    NODE,
    USUAL_NEED,
    Activity,
    Keep,
    Need,
    Shared,
    execute,
    load_read_only,
)
from distbli.search.neighbours import THREADS
from distbli.store.records import Timing


class HandedBack(Exception):
    """A job has come to work that the driver should share out."""


class BlockPool:
    """A `Pool` that runs each unit on the spot. A unit of a `refused` stage raises `HandedBack`.

    `inputs` are the values of the block's shared inputs, by fingerprint.
    """

    workers = 1
    idle = 0

    def __init__(self, inputs: Mapping[str, Any], refused: Collection[str]) -> None:
        self._inputs, self._refused = inputs, refused
        self._loaded: dict[str, Any] = {}

    def expect(self, units: int) -> None:
        """See `Pool.expect`. There is no worker to start."""

    def activity(self) -> Activity:
        """See `Pool.activity`. Nobody can ask while a unit runs."""
        return Activity(workers=1)

    def forget(self) -> None:
        """Free the inputs that did not come with the block."""
        self._loaded.clear()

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
        """See `Pool.call`."""
        if stage in self._refused:
            raise HandedBack
        values = [self._value(one) if isinstance(one, Shared) else one for one in arguments]
        value, timing = execute(stage, function, values, NODE.get(), THREADS.get())
        return keep(value, timing) if keep else value, timing

    async def with_files(
        self,
        stage: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        need: Need,
        last: bool = False,
    ) -> tuple[Any, Timing]:
        """See `Pool.with_files`."""
        return await self.call(stage, function, arguments)

    def _value(self, shared: Shared) -> Any:
        if (key := shared.fingerprint) in self._inputs:
            return self._inputs[key]
        if key not in self._loaded:
            self._loaded[key] = load_read_only(shared)
        return self._loaded[key]
