"""Many jobs on few calls: the driver works for each language, and sends the pairs out in blocks.

Once two languages have their groundwork, their job is ready. A worker that cannot finish a job of
its block by itself hands it back, and the driver then shares out its units as in a small run.
"""

import asyncio
import heapq
from collections import defaultdict, deque
from collections.abc import Coroutine, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

from distbli.core.errors import UnitError
from distbli.execution.inline import InlinePool
from distbli.execution.pool import Pool, Shared
from distbli.execution.units import Cache
from distbli.pipeline.block import Block, run_block
from distbli.pipeline.job import JobRunner
from distbli.pipeline.listener import Listener
from distbli.pipeline.load import Library, Loaded
from distbli.pipeline.memory import to_run_block
from distbli.pipeline.plan import Job, Point
from distbli.store.journal import Published
from distbli.store.results import provenance_of

_STRIPE = 4  # languages whose pairs with all others follow each other
_BLOCK_JOBS = _STRIPE**2
_BLOCK_WORDS = 160_000  # in all its languages, which then fit a worker of the usual size
# With fewer jobs than either, workers would idle unless single units are shared out.
_JOBS_PER_WORKER, _JOBS_IN_ANY_CASE = 3, 64

Task = Coroutine[Any, Any, Published]


def in_stripes(jobs: Sequence[Job]) -> list[Job]:
    """The jobs of each point in an order in which neighbours share their languages.

    With stripes of two: a-b, a-c, b-c, a-d, b-d, a-e, b-e, c-d, c-e, d-e.
    """
    points = dict(zip(dict.fromkeys(job.point for job in jobs), count()))
    languages = dict(zip(dict.fromkeys(name for job in jobs for name in job.pair), count()))

    def place(job: Job) -> tuple[int, ...]:
        first, second = sorted(languages[name] for name in job.pair)
        return points[job.point], first // _STRIPE, second, first

    return sorted(jobs, key=place)


def tasks(
    jobs: Sequence[Job], cache: Cache, library: Library, listener: Listener
) -> Iterator[Task | None]:
    """The jobs as work for `in_flight`: in blocks, if there are enough to keep all workers busy."""
    runner, ordered, pool = JobRunner(cache, library, listener), in_stripes(jobs), cache.pool
    is_few = len(jobs) < min(_JOBS_PER_WORKER * pool.workers, _JOBS_IN_ANY_CASE)
    if is_few or isinstance(pool, InlinePool):
        return map(runner.run, ordered)
    return _Bulk(ordered, runner, pool, library, listener).tasks()


class _Needed(NamedTuple):
    """What jobs wait for: a language's groundwork, or without a language their point's stamps."""

    point: Point
    language: str | None


@dataclass
class _Freight:
    """What goes to a worker with some jobs."""

    groundwork: dict[str, Shared] = field(default_factory=dict)  # by language
    inputs: dict[Shared, int] = field(default_factory=dict)  # tables and texts, with their words

    def __or__(self, other: "_Freight") -> "_Freight":
        return _Freight(self.groundwork | other.groundwork, self.inputs | other.inputs)


class _Bulk:
    """Turns the `jobs`, in their order, into tasks for `in_flight`."""

    def __init__(
        self,
        jobs: Sequence[Job],
        runner: JobRunner,
        pool: Pool,
        library: Library,
        listener: Listener,
    ) -> None:
        self._jobs, self._runner, self._pool = jobs, runner, pool
        self._library, self._listener = library, listener
        self._waiting: dict[_Needed, list[int]] = defaultdict(list)  # the places of the jobs
        self._lacking = [0] * len(jobs)  # how many things each job waits for
        self._ready: list[int] = []  # a heap
        self._for_driver: deque[Job] = deque()
        self._unsent = 0  # of the jobs that are waiting or ready
        self._blocks_out = 0
        self._points: dict[Point, Shared] = {}
        self._freight: dict[_Needed, _Freight | None] = {}  # None where the groundwork failed
        for place, job in enumerate(jobs):
            self._enter(place, job)

    def _enter(self, place: int, job: Job) -> None:
        method = job.point.config.method
        if method.encoder or method.space == "lsa":  # their units need GPUs, or the user's files
            self._for_driver.append(job)
            return
        self._unsent += 1
        for language in (None, *job.pair) if _aligns(job) else (None,):
            self._waiting[_Needed(job.point, language)].append(place)
            self._lacking[place] += 1

    def tasks(self) -> Iterator[Task | None]:
        """Each next task, or None where all that is left waits for one that is running."""
        to_prepare = deque(self._waiting)
        self._pool.expect(self._unsent)  # so that workers start during the groundwork
        while self._unsent or self._blocks_out or self._for_driver:
            if self._for_driver:
                yield self._runner.run(self._for_driver.popleft())
            elif to_prepare and not self._has_enough_ready(to_prepare[0].point):
                yield self._prepare(to_prepare.popleft())
            elif self._ready:
                self._pool.expect(0)
                self._blocks_out += 1
                yield self._send(*self._next_block())
            else:
                yield None
        self._pool.expect(0)

    def _has_enough_ready(self, point: Point) -> bool:
        """Whether an earlier point has jobs to send first, so that a sweep ends point by point."""
        return bool(self._ready) and self._jobs[self._ready[0]].point is not point

    async def _prepare(self, needed: _Needed) -> Published:
        places = self._waiting[needed]
        if needed.language is None:
            stamped = await asyncio.to_thread(needed.point.inputs.with_all_stamps)
            sent = replace(needed.point, inputs=stamped)
            self._points[needed.point] = _shared(f"point {places[0]}", sent)
        else:
            jobs = [self._jobs[place] for place in places]
            self._freight[needed] = await self._lay_groundwork(needed.language, jobs, places[0])
        for place in places:
            self._lacking[place] -= 1
            if not self._lacking[place]:
                self._release(place)
        return Published()

    async def _lay_groundwork(self, name: str, jobs: list[Job], place: int) -> _Freight | None:
        if (laid := await self._runner.lay_groundwork(name, jobs)) is None:
            return None
        inputs = self._inputs(filter(None, [laid.table]), filter(None, [laid.text]))
        return _Freight({name: _shared(f"groundwork {place} {name}", laid)}, inputs)

    def _release(self, place: int) -> None:
        job = self._jobs[place]
        if _aligns(job) and any(
            self._freight[_Needed(job.point, name)] is None for name in job.pair
        ):
            self._unsent -= 1
            self._for_driver.append(job)  # where it ends in that language's error
        else:
            heapq.heappush(self._ready, place)

    def _next_block(self) -> tuple[list[Job], _Freight]:
        """Blocks shrink towards the end, so that all workers finish together."""
        size = min(self._unsent // (2 * self._pool.workers), _BLOCK_JOBS)
        jobs = [self._jobs[heapq.heappop(self._ready)]]
        freight = self._freight_of(jobs[0])
        while self._ready and len(jobs) < size:
            job = self._jobs[self._ready[0]]
            larger = freight | self._freight_of(job)
            if job.point is not jobs[0].point or sum(larger.inputs.values()) > _BLOCK_WORDS:
                break
            heapq.heappop(self._ready)
            jobs, freight = [*jobs, job], larger
        self._unsent -= len(jobs)
        return jobs, freight

    def _freight_of(self, job: Job) -> _Freight:
        if job.step != "start":
            row = job.finished[job.pair]
            made, words = provenance_of(row), (row["n_src_words"], row["n_tgt_words"])
            tables, texts = map(Loaded, made.vectors, words), map(Loaded, made.texts, words)
            return _Freight(inputs=self._inputs(tables, texts))
        if job.bridges:
            return _Freight()
        first, second = (self._freight[_Needed(job.point, name)] for name in job.pair)
        assert first and second
        return first | second

    def _inputs(self, tables: Iterable[Loaded], texts: Iterable[Loaded]) -> dict[Shared, int]:
        inputs: dict[Shared, int] = {self._library.kept(table): table.words for table in tables}
        return inputs | {self._library.indexed_text(text.key): text.words for text in texts}

    async def _send(self, jobs: list[Job], freight: _Freight) -> Published:
        point = jobs[0].point
        self._listener.begun([point.piece(each) for job in jobs for each in job.directions])
        shared = [*freight.groundwork.values(), *freight.inputs]
        arguments = Block.of(self._library.folder, jobs, shared), self._points[point], *shared
        try:
            done = await self._pool.with_files(
                "pairs", run_block, arguments, to_run_block(jobs), last=True
            )
        except UnitError as error:  # one job may be the cause, or all too large together
            self._library.warn(f"some pairs are tried one by one, as their block failed: {error}")
            done = None
        self._blocks_out -= 1
        if done is None:
            self._for_driver += jobs
            return Published()
        report = done[0]
        self._for_driver += [jobs[place] for place in report.handed_back]
        for timing in report.units:
            self._listener.unit_done(timing)
        for warning in dict.fromkeys(report.warnings):
            self._library.warn(warning)
        return report.published


def _aligns(job: Job) -> bool:
    return job.step == "start" and not job.bridges


def _shared(name: str, value: object) -> Shared:
    return Shared(name, lambda: value)
