"""The two ways to carry out a coroutine that asks for units: inline, and on Ray actors."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any, TypeVar

from distbli.execution.connection import RaySettings, connected
from distbli.execution.pool import STOPPED, InlinePool, Pool

T = TypeVar("T")


def inline(work: Callable[[Pool], Coroutine[Any, Any, T]]) -> T:
    """What `work` returns, with its units run one after another in this process."""
    return _run_coroutine(work(InlinePool()))


def on_ray(
    settings: RaySettings,
    work: Callable[[Pool], Awaitable[T]],
    modules: Sequence[str] = (),
    gpus: bool = False,
) -> T:
    """What `work` returns, with its units on a started or joined Ray.

    Actors import `modules` first. With `gpus`, an embedded Ray looks for this machine's.
    """
    with connected(settings, gpus) as home:
        from distbli.execution.actors import ActorPool, beside  # not before Ray's guard

        async def with_pool() -> T:
            pool = ActorPool(settings.num_cpus, home, modules)
            return await beside(work(pool), asyncio.create_task(pool.maintain()))

        return _run_coroutine(with_pool())


def _run_coroutine(coroutine: Coroutine[Any, Any, T]) -> T:
    """In a thread of its own, since a notebook's already has a loop. Ctrl-C cancels it."""
    started: list[tuple[asyncio.AbstractEventLoop, asyncio.Future[T]]] = []

    async def tracked() -> T:
        STOPPED.set(stopped := Event())
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(coroutine)
        started.append((loop, task))
        try:
            return await task
        except BaseException:
            # This error ends the run. Those of the tasks that it cuts short would only repeat it.
            loop.set_exception_handler(lambda *_: None)
            raise
        finally:
            stopped.set()

    with ThreadPoolExecutor(1, "distbli-driver") as thread:
        result = thread.submit(asyncio.run, tracked())
        try:
            return result.result()
        except BaseException:
            if not result.done():
                for loop, task in started:
                    loop.call_soon_threadsafe(task.cancel)
            raise
