"""What `run` and `embed` show on standard error while they work, and the plan of a dry run."""

import json
import logging
import math
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Self

from rich import progress
from rich.console import Console

from distbli.core.directions import Direction
from distbli.core.messages import LOG
from distbli.evaluation.aggregates import grouped
from distbli.execution.pool import Activity
from distbli.pipeline.bridges import VIA, is_composed
from distbli.pipeline.listener import Listener
from distbli.pipeline.plan import Plan, Waiting
from distbli.pipeline.ways import expected_ways
from distbli.store.results import Row, config_labels, is_out_of_date
from distbli.store.schemas import Piece

_DESCRIPTION = progress.TextColumn("{task.description}", markup=False)
_LISTED_PAIRS, _NAMED_PAIRS = 40, 4
_FIRST_LINE_SECONDS, _LINE_SECONDS = 10, 30
_MAPPED_SHARE = 0.7  # of a direction's work
_STATES = {"start": "to align", "rank": "to rank again", "score": "to rescore"}


class _EachWarningOnce(logging.Handler):
    """Prints warnings on the console of the bars, which would otherwise draw over them."""

    def __init__(self, console: Console) -> None:
        super().__init__(logging.WARNING)
        self._console = console
        self._printed: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._printed:
            self._printed.add(message)
            self._console.print(f"warning: {message}")


class _Display(Listener):
    """Bars for the length of the block if standard error is a terminal, and each warning once."""

    def __init__(self, *columns: progress.ProgressColumn) -> None:
        self._console = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        self._handler = _EachWarningOnce(self._console)
        self._bars = progress.Progress(
            *columns, console=self._console, transient=True, speed_estimate_period=86_400
        )

    def __enter__(self) -> Self:
        LOG.addHandler(self._handler)
        if self._console.is_terminal:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        LOG.removeHandler(self._handler)
        if self._console.is_terminal:
            self._bars.stop()


class TrainingProgress(_Display):
    """A bar for each language in a terminal, and a line for each step in a log."""

    def __init__(self) -> None:
        count, left = progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
        super().__init__(_DESCRIPTION, progress.BarColumn(), count, left)
        self._tasks: dict[str, progress.TaskID] = {}

    def training(self, language: str, steps_done: int, steps: int) -> None:
        if not self._console.is_terminal:
            self._console.print(f"{language}: {steps_done} of {steps} steps done")
        elif language in self._tasks:
            self._bars.update(self._tasks[language], completed=steps_done)
        else:
            self._tasks[language] = self._bars.add_task(language, total=steps, completed=steps_done)


class ProgressDisplay(_Display):
    """What is running, on how many workers, and the time left.

    A terminal has it beside a bar. A log gets it now and then, and a line for each result.
    """

    def __init__(self, plan: Plan, clock: Callable[[], float] = time.monotonic) -> None:
        count, elapsed = progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
        super().__init__(progress.BarColumn(bar_width=12), count, elapsed, _DESCRIPTION)
        self._total, self._results, self._clock = plan.pending, 0, clock
        self._open: dict[Piece, float] = {}  # the share that is done of each, oldest first
        self._began = self._noted = clock()
        self._next_line = self._began + _FIRST_LINE_SECONDS
        self._core_seconds = 0.0
        self._task = self._bars.add_task("starting", total=plan.pending)
        self._console.print(f"{plan.pending} directions to do, {len(plan.done)} already done")

    def planned(self, directions: int) -> None:
        self._total = self._results + directions
        self._bars.update(self._task, total=self._total)

    def begun(self, pieces: list[Piece]) -> None:
        self._open.update(dict.fromkeys(pieces, 0.0))

    def mapped(self, pieces: list[Piece]) -> None:
        self._open.update(dict.fromkeys(pieces, _MAPPED_SHARE))

    def activity(self, now: Activity) -> None:
        before, self._noted = self._noted, self._clock()
        self._core_seconds += now.running.total() * (self._noted - before)
        if self._console.is_terminal:
            self._bars.update(self._task, description=self._status(now))
        elif self._noted >= self._next_line:
            self._next_line = self._noted + _LINE_SECONDS
            after = _duration(self._noted - self._began)
            self._console.print(
                f"[{self._results}/{self._total}] after {after}: {self._status(now)}"
            )

    def result(self, row: Row) -> None:
        self._results += 1
        self._open.pop(Piece.of(row), None)
        self._bars.advance(self._task)
        if not self._console.is_terminal:
            count = f"[{self._results}/{self._total}]"
            status = "out of date" if is_out_of_date(row) else row["status"]
            if is_composed(row):
                status += f" {VIA} {'+'.join(row['via'])}"
            self._console.print(f"{count} {Piece.of(row).pair} {row['method']}: {status}")

    def _status(self, now: Activity) -> str:
        if not now.workers:
            return f"waiting for a worker, {now.asked} asked for"
        workers = "1 worker" if now.workers == 1 else f"{now.workers} workers"
        if now.asked:
            workers += f" (+{now.asked} asked for)"
        stages = ", ".join(f"{count} {stage}" for stage, count in now.running.most_common(3))
        pairs = list(dict.fromkeys(piece.pair for piece in self._open))
        whose = f" for {' '.join(pairs)}" if 0 < len(pairs) <= _NAMED_PAIRS else ""
        waiting = f", {now.waiting} waiting" if now.waiting else ""
        return f"{self._time_left(now)}; {workers}: {stages or 'idle'}{waiting}{whose}"

    def _time_left(self, now: Activity) -> str:
        """Estimated from what the finished work cost. Without any, only a lower bound."""
        done = self._results + sum(self._open.values())
        if not done or done >= self._total:
            return f"at least {_duration(now.seconds)} left"
        left = self._core_seconds * (self._total - done) / done / max(now.running.total(), 1)
        return f"about {_duration(max(left, now.seconds))} left"


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=math.ceil(seconds))).removeprefix("0:")


def print_plan(plan: Plan) -> None:
    """Print each point's directions by what is left to do for them, and the ways to align them."""
    done = grouped(plan.done, lambda row: (row["config_id"], row["seed"]))
    composing = [job for job in plan.jobs if job.bridges and job.step == "start"]
    own_jobs = [job for job in plan.jobs if not (job.bridges and job.step == "start")]
    jobs = grouped(own_jobs, lambda job: job.point)
    to_compose = plan.waiting + [
        Waiting(job.point, job.pair, [bridge.language for bridge in job.bridges])
        for job in composing
    ]
    configs = [point.config for point in plan.points]
    labels = config_labels(
        {"config_id": config.config_id, "config": json.dumps(config.identity)} for config in configs
    )
    for point, config in zip(plan.points, configs, strict=True):
        print(f"{labels[config.config_id]} (config {config.config_id}, seed {config.seed})")
        if rows := done.get((config.config_id, config.seed)):
            print(f"  {len(rows)} done: {_listed([(row['src'], row['tgt']) for row in rows])}")
        for step, step_jobs in grouped(jobs.get(point, []), lambda job: job.step).items():
            directions = [direction for job in step_jobs for direction in job.directions]
            print(f"  {len(directions)} {_STATES[step]}: {_listed(directions)}")
            if step == "start":
                ways = expected_ways(point, directions)
                for way, taking in grouped(directions, ways.__getitem__).items():
                    print(f"    way {way}: {_listed(taking)}")
        _print_composed([each for each in to_compose if each.point is point])
        if point.composes and point in jobs:
            print("  a pair that fails to align is composed through a third language, if any")
    alignments = sum(job.step == "start" for job in own_jobs)
    print(
        f"{plan.pending} directions to do in {alignments} alignments, {len(plan.done)} already done"
    )


def _print_composed(composed: list[Waiting]) -> None:
    if composed:
        print(f"  {len(composed)} to compose: {_listed([each.direction for each in composed])}")
    for via, taking in grouped(composed, lambda each: "+".join(each.via)).items():
        print(f"    way {VIA} {via}: {_listed([each.direction for each in taking])}")


def _listed(directions: list[Direction]) -> str:
    names = " ".join(f"{source}-{target}" for source, target in directions[:_LISTED_PAIRS])
    return f"{names} ..." if len(directions) > _LISTED_PAIRS else names
