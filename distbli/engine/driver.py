"""Carry out a plan: a bounded number of jobs at a time, on Ray."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.metadata import version
from threading import Event
from typing import Any, TypeVar

import msgspec

from distbli.engine.connection import connected
from distbli.engine.lexicon import update_lexicon
from distbli.engine.library import Library
from distbli.engine.listener import Listener
from distbli.engine.plan import Job, Plan, Point
from distbli.engine.pool import STOPPED, Pool, in_flight
from distbli.engine.settings import RaySettings
from distbli.engine.units import Scheduler
from distbli.formats import locations
from distbli.store.results import Row, index_results
from distbli.store.schemas import Piece

T = TypeVar("T")
_JOBS_PER_WORKER = 3


def carry_out(plan: Plan, listener: Listener) -> list[Row]:
    """The result of every direction of the plan. With nothing left to do, Ray is not started."""
    _check_gold(plan.jobs)
    rows = list(plan.done)
    with plan.folder.writing():
        for point in dict.fromkeys(job.point for job in plan.jobs):
            _write_provenance(plan, point)
        if plan.jobs:
            rows += (written := _run_jobs(plan, listener))
            index_results(plan.folder, written)
        _update_lexicons(plan, rows)
    return sorted(rows, key=Piece.of)


def _update_lexicons(plan: Plan, rows: list[Row]) -> None:
    by_point = defaultdict(list)
    for row in (*rows, *plan.others):
        by_point[row["config_id"], row["seed"]].append(row)
    for config in (point.config for point in plan.points):
        point = config.config_id, config.seed
        update_lexicon(plan.folder, *point, by_point[point])


def _run_jobs(plan: Plan, listener: Listener) -> list[Row]:
    library = Library(plan.folder, listener.warning)
    rows: list[Row] = []

    async def work(pool: Pool) -> None:
        # The stages take a second to import, which passes while the actors start.
        jobs = await asyncio.to_thread(import_module, "distbli.engine.jobs")
        scheduler = Scheduler(pool, plan.folder, listener.unit_done)
        runner = jobs.JobRunner(plan.folder, scheduler, library, listener)
        each = map(runner.run, plan.jobs)
        async for finished in in_flight(each, lambda: _JOBS_PER_WORKER * pool.workers):
            for row in finished:
                rows.append(row)
                listener.result(row)

    try:
        for job in plan.jobs:  # read while Ray starts
            if job.stored is None and not job.point.config.method.reads_text:
                for name in job.pair:
                    library.request(job.point, name, job.point.piece(job.directions[0]))
        on_ray(plan.points[0].config.ray, work)
    finally:
        library.close()
    return rows


def on_ray(settings: RaySettings, work: Callable[[Pool], Awaitable[T]]) -> T:
    """Start or join Ray, and do `work` with a pool of its actors."""
    with connected(settings) as home:
        from distbli.engine.actors import ActorPool  # imports Ray, so not before its guard

        async def with_pool() -> T:
            pool = ActorPool(settings.num_cpus, home)
            tasks = [asyncio.ensure_future(work(pool)), asyncio.ensure_future(pool.maintain())]
            done, _ = await asyncio.wait(tasks, return_when="FIRST_COMPLETED")
            try:
                return done.pop().result()  # type: ignore[return-value]
            except ExceptionGroup as group:
                raise group.exceptions[0] from None

        return run_coroutine(with_pool())


def run_coroutine(coroutine: Coroutine[Any, Any, T]) -> T:
    """In a thread of its own, since a notebook's already has a loop. Ctrl-C cancels it."""
    started: list[tuple[asyncio.AbstractEventLoop, asyncio.Future[T]]] = []

    async def tracked() -> T:
        STOPPED.set(stopped := Event())
        started.append((asyncio.get_running_loop(), task := asyncio.ensure_future(coroutine)))
        # Once one error ends the run, those of the tasks that it cuts short say nothing more.
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        try:
            return await task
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


def _check_gold(jobs: list[Job]) -> None:
    """A malformed gold file is refused before any alignment, not after its own."""
    files = {
        job.point.inputs.gold[direction]: (job.point.inputs, direction)
        for job in jobs
        for direction in job.directions
        if direction in job.point.inputs.gold
    }
    for file, (inputs, direction) in files.items():
        inputs.read_pairs(file, direction)


def _write_provenance(plan: Plan, point: Point) -> None:
    def public(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: public(item) for key, item in value.items()}
        return locations.public(value) if isinstance(value, str) else value

    config = point.config
    record = {
        "config_id": config.config_id,
        "config": public(msgspec.to_builtins(config)),
        "versions": {name: version(name) for name in ("distbli", "numpy", "numba", "ray")},
        "languages": {
            name: {"file": locations.public(file), "fingerprint": point.language_keys[name]}
            for name, file in point.inputs.languages.items()
        },
    }
    plan.folder.write_json(record, "provenance", f"{config.config_id}_{config.seed}.json")
