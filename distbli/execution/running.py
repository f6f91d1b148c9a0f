"""The two ways to carry out a coroutine that asks for units: inline, and on Ray actors."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from threading import Event
from typing import Any, TypeVar

from distbli.execution.connection import connected
from distbli.execution.pool import STOPPED, InlinePool, Pool
from distbli.execution.settings import RaySettings

T = TypeVar("T")


def inline(work: Callable[[Pool], Coroutine[Any, Any, T]]) -> T:
    """What `work` returns, with its units run one after another in this process."""
    return _run_coroutine(work(InlinePool()))


def on_ray(
    settings: RaySettings,
    work: Callable[[Pool], Awaitable[T]],
    modules: Sequence[str] = (),
    gpus: bool = False,
    access: Callable[[], AbstractContextManager[Callable[[], None]]] | None = None,
) -> T:
    """What `work` returns, with its units on a started or joined Ray.

    Actors import `modules` first. With `gpus`, an embedded Ray looks for this machine's. On any
    other, `access` yields a check that raises on a worker that cannot use the run's files.
    """
    with connected(settings, gpus) as home, ExitStack() as stack:
        from distbli.execution.actors import ActorPool  # not before Ray's guard
        from distbli.execution.ray_site import RaySite

        is_own = home is not None
        check = stack.enter_context(access()) if access and not is_own else None

        async def with_pool() -> T:
            site = RaySite(settings, home, modules, check)
            pool = ActorPool(site, await site.survey(), is_own)
            return await beside(work(pool), pool.maintain())

        return _run_coroutine(with_pool())


async def beside(work: Awaitable[T], upkeep: Coroutine[Any, Any, None]) -> T:
    """What `work` returns, unless the `upkeep` that lasts as long as it does fails first."""
    tasks = [asyncio.ensure_future(upkeep), asyncio.ensure_future(work)]
    try:
        done, _ = await asyncio.wait(tasks, return_when="FIRST_COMPLETED")
        return done.pop().result()  # type: ignore[return-value]
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
    finally:
        for task in tasks:
            task.cancel()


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
