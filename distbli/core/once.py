"""Work that several coroutines ask for, done once."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Once:
    """Lets all who ask for one key await the same task. `remember` keeps results for later ones."""

    def __init__(self, *, remember: bool = True) -> None:
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}
        self._remember = remember

    async def __call__(self, key: Hashable, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if key not in self._tasks:
            self._tasks[key] = task = asyncio.create_task(start())
            task.add_done_callback(lambda _: self._finished(key))
        return await asyncio.shield(self._tasks[key])

    def _finished(self, key: Hashable) -> None:
        task = self._tasks[key]
        if task.cancelled() or (task.exception() is None and not self._remember):
            del self._tasks[key]
