"""Carry out a plan: a bounded number of jobs at a time, and then the lexicons."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from importlib import import_module

from distbli.core.errors import WorkersLost
from distbli.core.messages import LOG
from distbli.evaluation.aggregates import grouped
from distbli.execution import running
from distbli.execution.encoders import encode, pinned
from distbli.execution.inline import InlinePool
from distbli.execution.pool import Pool, in_flight
from distbli.execution.units import Cache
from distbli.pipeline.bridges import is_composed
from distbli.pipeline.checks import fail_jobs, refuse_early
from distbli.pipeline.lexicon import StaleLexicon, stale_lexicon
from distbli.pipeline.listener import Listener
from distbli.pipeline.load import Library
from distbli.pipeline.memory import ENCODER
from distbli.pipeline.plan import Plan
from distbli.pipeline.planning import make_plan
from distbli.pipeline.provenance import recording
from distbli.pipeline.ways import uses_index
from distbli.store.inventory import take_stock
from distbli.store.journal import Journal, Published, Sizes
from distbli.store.records import DamagedFile
from distbli.store.results import Row
from distbli.store.schemas import Piece

# More are let in while those in flight leave workers idle, as when they wait for one language.
_JOBS_PER_WORKER, _MOST_JOBS_PER_WORKER = 3, 8
_STEPS = "distbli.pipeline.bulk"  # which takes a second to import
_UNIT_MODULES = _STEPS, "distbli.align.greedy", "distbli.search.rounded"
_DIRECTIONS_WORTH_RAY = 200  # for a lexicon alone
_DRIVER_WORDS = 100_000  # of a table. Two longer reads hold each other up in one process.
_REPORT_SECONDS = 1.0


def carry_out(plan: Plan, listener: Listener) -> list[Row]:
    """The result of every direction of the plan. With nothing left to do, Ray is not started."""
    warn = cache(LOG.warning)  # once, though a file is both checked and read
    fresh = {Piece.of(row): row for row in _run_round(plan, listener, warn)}
    # Only finished legs show what can be composed, and only a failure that a leg is missing.
    while _may_compose_more(plan, fresh):
        plan = make_plan(plan.configs, fresh)
        if plan.jobs:
            listener.planned(plan.pending)
            fresh |= {Piece.of(row): row for row in _run_round(plan, listener, warn)}
    rows = {Piece.of(row): row for row in plan.done} | fresh
    return sorted(rows.values(), key=Piece.of)


def _may_compose_more(plan: Plan, fresh: dict[Piece, Row]) -> bool:
    """Whether the plan's jobs, which are finished, may have left a direction to compose."""
    pieces = (
        job.point.piece(direction)
        for job in plan.jobs
        if job.point.composes
        for direction in job.directions
    )
    return bool(plan.waiting) or any(fresh[piece]["status"] == "unaligned" for piece in pieces)


def _run_round(plan: Plan, listener: Listener, warn: Callable[[str], None]) -> list[Row]:
    """Do the plan's jobs, and return the rows that they wrote."""
    doomed = refuse_early(plan, warn)
    with recording(plan):
        failed = fail_jobs(plan, doomed, listener)
        sound = [job for job in plan.jobs if job not in doomed]
        run = _Run(replace(plan, jobs=sound), failed, listener, warn)
        run.complete()
    return run.written


class _Run:
    """The jobs of a plan, and then the lexicons. `written` are the rows of this run so far."""

    def __init__(
        self, plan: Plan, written: list[Row], listener: Listener, warn: Callable[[str], None]
    ) -> None:
        self._plan, self.written, self._listener = plan, written, listener
        self._warn = warn
        encoders = {job.point.config.method.encoder for job in plan.jobs}
        self._models = sorted(set(map(pinned, filter(None, encoders))))
        self._lexicons: list[StaleLexicon] = []  # that are left to write
        self._settings = plan.points[0].config.ray

    def complete(self) -> None:
        if not self._plan.jobs:
            self._take_stock(Sizes())
        is_large = sum(len(lexicon.rows) for lexicon in self._lexicons) > _DIRECTIONS_WORTH_RAY
        if self._plan.jobs or (is_large and self._settings.files != "driver"):
            self._on_pool()
        for lexicon in self._lexicons:
            with self._unless_damaged():
                lexicon.write()

    def _on_pool(self) -> None:
        running.run(
            self._settings,
            self._work,
            is_single=_is_one_small_job(self._plan) and not self._models,
            suits_threads=_is_one_large_map(self._plan) and not self._models,
            modules=_UNIT_MODULES,
            gpus=bool(self._models),
            access=self._plan.folder.access_check,
        )

    async def _work(self, pool: Pool) -> None:
        async def steps() -> None:
            if self._plan.jobs:
                await self._run_jobs(pool)
            if self._settings.files != "driver" and not isinstance(pool, InlinePool):
                each = map(partial(self._write_lexicon, pool), list(self._lexicons))
                async for _ in in_flight(each, lambda _: pool.workers):
                    pass

        async def report() -> None:
            while True:
                self._listener.activity(pool.activity())
                await asyncio.sleep(_REPORT_SECONDS)

        await running.beside(steps(), report())

    async def _run_jobs(self, pool: Pool) -> None:
        plan, listener = self._plan, self._listener
        steps = await asyncio.to_thread(import_module, _STEPS)  # while the actors start
        for model in self._models:  # a wrong name ends the run before any alignment
            await pool.call("encode", encode, (model, ["a"]), gpu=True, need=ENCODER)
        cache, journal = Cache(pool, plan.folder, listener.unit_done), Journal(plan.folder)
        if journal.has_pages():  # of a run that was killed
            await asyncio.to_thread(take_stock, plan.folder, Published())
        with closing(Library(plan.folder, self._warn)) as library, running.frozen_heap():
            tasks = steps.tasks(plan.jobs, cache, library, listener)
            async for finished in in_flight(tasks, partial(job_limit, pool)):
                for row in finished.rows:
                    self.written.append(row)
                    listener.result(row)
                await journal.add(Published(finished.rows, finished.sizes | library.written))
                library.written.clear()
        await asyncio.to_thread(self._take_stock, journal.close())

    def _take_stock(self, sizes: Sizes) -> None:
        """Index what has been written, and find the lexicons that are behind it."""
        plan = self._plan
        take_stock(plan.folder, Published(self.written, sizes))
        # A composed dictionary has no link that its legs do not give the lexicon.
        direct = (row for row in (*plan.done, *self.written, *plan.others) if not is_composed(row))
        by_point = grouped(direct, lambda row: (row["config_id"], row["seed"]))
        for point in plan.points:
            config_id, seed = point.config.config_id, point.config.seed
            results = by_point.get((config_id, seed), [])
            with self._unless_damaged():
                if stale := stale_lexicon(plan.folder, config_id, seed, results):
                    self._lexicons.append(stale)

    async def _write_lexicon(self, pool: Pool, lexicon: StaleLexicon) -> None:
        if not lexicon.rows:
            return
        try:
            with self._unless_damaged():
                await lexicon.write_on(pool)
        except WorkersLost as error:
            LOG.warning(f"the driver will build the lexicon, as {error}")
        else:
            self._lexicons.remove(lexicon)

    @contextmanager
    def _unless_damaged(self) -> Iterator[None]:
        try:
            yield
        except DamagedFile as error:  # of a direction that was not asked for
            LOG.warning(f"the lexicon stays as it was: {error}")


def _is_one_small_job(plan: Plan) -> bool:
    """Whether the plan is one alignment, of tables that the driver reads as soon as workers."""
    return len(plan.jobs) == 1 and plan.jobs[0].point.config.data.max_words <= _DRIVER_WORDS


def _is_one_large_map(plan: Plan) -> bool:
    """Whether the plan is one alignment that may come to shards, by code that is safe in threads.

    Nobody has promised that of a plug-in, and the sources of a text keep what they work out.
    """
    if len(plan.jobs) != 1:
        return False
    point = plan.jobs[0].point
    method = point.config.method
    has_plug_ins = point.plug_ins or method.ranking_plug_ins
    return uses_index(method, point.config.data.max_words) and not (
        has_plug_ins or point.inputs.texts
    )


def job_limit(pool: Pool, in_progress: int) -> int:
    """How many jobs may be in flight on the pool, when this many are."""
    if isinstance(pool, InlinePool):
        return 1  # so that a pair's tables stay at hand until it is done
    usual, most = _JOBS_PER_WORKER * pool.workers, _MOST_JOBS_PER_WORKER * pool.workers
    return max(usual, min(in_progress + pool.idle, most))
