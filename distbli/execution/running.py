"""Carry out a coroutine that asks for units: inline, or on Ray actors."""

import asyncio
import gc
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from importlib import import_module
from threading import Event
from typing import Any, TypeVar

from distbli.execution import guard, limits
from distbli.execution.connection import connected, needs_own_ray
from distbli.execution.inline import InlinePool, SideBySide
from distbli.execution.pool import ONE_THREAD, STOPPED, Pool
from distbli.execution.settings import RaySettings
from distbli.execution.threads import MOST_THREADS, ThreadedPool

T = TypeVar("T")
# Yields a check that raises on a worker that cannot use the run's files.
Access = Callable[[], AbstractContextManager[Callable[[], None]]]


def run(
    settings: RaySettings,
    work: Callable[[Pool], Awaitable[T]],
    *,
    is_single: bool = False,
    suits_threads: bool = False,
    modules: Sequence[str] = (),
    gpus: bool = False,
    access: Access | None = None,
) -> T:
    """What `work` returns. Ray is started only where it has something to run side by side.

    Work that `is_single`, such as one pair, begins inline. If it comes to several units of one
    stage at once, it is begun again on Ray, where it finds the units that it has stored.
    Work that `suits_threads` runs in threads of this process instead, where the cores are few.
    The other keywords are those of `on_ray`.
    """
    cores = settings.num_cpus or limits.allowed_cores()
    in_threads = suits_threads and 1 < cores <= MOST_THREADS
    is_local = cores == 1 or is_single or in_threads
    if needs_own_ray(settings) and settings.files != "workers" and is_local:
        for module in ("scipy.linalg", *modules):  # loaded now, their BLAS keeps its threads
            import_module(module)
        with guard.environment(ONE_THREAD), suppress(SideBySide):
            return inline(work, cores, in_threads)
    return on_ray(settings, work, modules=modules, gpus=gpus, access=access)


def inline(work: Callable[[Pool], Awaitable[T]], cores: int = 1, in_threads: bool = False) -> T:
    """What `work` returns, with its units run in this process: in turn, or `in_threads`."""
    with closing(ThreadedPool(cores) if in_threads else InlinePool(cores)) as pool:

        async def with_pool() -> T:
            return await beside(work(pool), pool.maintain())

        return _run_coroutine(with_pool())


def on_ray(
    settings: RaySettings,
    work: Callable[[Pool], Awaitable[T]],
    *,
    modules: Sequence[str] = (),
    gpus: bool = False,
    access: Access | None = None,
) -> T:
    """What `work` returns, with its units on a started or joined Ray.

    Actors import `modules` first. With `gpus`, an embedded Ray looks for this machine's. On any
    other Ray, each actor checks its `access` to the run's files.
    """
    with connected(settings, gpus) as home, ExitStack() as stack:
        from distbli.execution.actors import ActorPool  # not before Ray's guard
        from distbli.execution.ray_site import RaySite

        is_embedded = home is not None
        check = stack.enter_context(access()) if access and not is_embedded else None

        async def with_pool() -> T:
            site = RaySite(settings, home, modules, check)
            pool = ActorPool(site, await site.survey(), is_embedded)
            return await beside(work(pool), pool.maintain())

        return _run_coroutine(with_pool())


@contextmanager
def frozen_heap() -> Iterator[None]:
    """Keep the objects that exist by now out of garbage collections, for the length of the block.

    While an actor waits for a place, Ray has every process collect all its garbage every 10 s.
    """
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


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
