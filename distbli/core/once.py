"""Work that several coroutines ask for, done once."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable, Iterable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")


class Once:
    """Lets all who ask for one key await the same task. `remember` keeps results for later ones."""

    def __init__(self, *, remember: bool = True) -> None:
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}
        self._remember = remember
        self._adopted: dict[Hashable, Any] = {}

    def results(self, keys: Iterable[Hashable]) -> dict[Hashable, Any]:
        """The results of those keys whose work is finished, for another process to `adopt`."""
        tasks = {key: self._tasks[key] for key in keys if key in self._tasks}
        return {key: task.result() for key, task in tasks.items() if task.done()}

    def adopt(self, results: Mapping[Hashable, Any]) -> None:
        """Take these results, in place of doing their work."""
        self._adopted.update(results)

    async def __call__(self, key: Hashable, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if key in self._adopted:
            return self._adopted[key]
        if key not in self._tasks:
            self._tasks[key] = task = asyncio.create_task(start())
            task.add_done_callback(lambda _: self._finished(key))
        return await asyncio.shield(self._tasks[key])

    def _finished(self, key: Hashable) -> None:
        task = self._tasks[key]
        if task.cancelled() or (task.exception() is None and not self._remember):
            del self._tasks[key]
