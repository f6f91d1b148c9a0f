"""What `run` and `embed` show on standard error while they work, and the plan of a dry run."""

import json
from collections import defaultdict
from typing import Self

from rich import progress
from rich.console import Console

from distbli.pipeline.listener import Listener
from distbli.pipeline.plan import Plan
from distbli.store.records import Timing
from distbli.store.results import Row, config_labels, is_out_of_date
from distbli.store.schemas import Piece

_DESCRIPTION = progress.TextColumn("{task.description}", markup=False)
_LISTED_PAIRS = 40
_LISTED_FILES = 12
_STATES = {"start": "to align", "rank": "to rank again", "score": "to rescore"}


class _Display(Listener):
    """Bars for the length of the block if standard error is a terminal, and each warning once."""

    def __init__(self, *columns: progress.ProgressColumn) -> None:
        self._warned: set[str] = set()
        self._console = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        self._bars = progress.Progress(
            *columns, console=self._console, transient=True, speed_estimate_period=86_400
        )

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def warning(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._console.print(f"warning: {message}")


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
    """A bar in a terminal, and a line for each result in a log."""

    def __init__(self, plan: Plan) -> None:
        count, elapsed = progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
        super().__init__(progress.BarColumn(), count, elapsed, _DESCRIPTION)
        self._plan, self._units, self._results = plan, 0, 0
        self._task = self._bars.add_task("starting", total=plan.pending)
        self._console.print(f"{plan.pending} directions to do, {len(plan.done)} already done")

    def understood(self, files: list[str]) -> None:
        for line in files[:_LISTED_FILES]:
            self._console.print(line)
        if (more := len(files) - _LISTED_FILES) > 0:
            self._console.print(f"and {more:,} more files, which --dry-run lists")

    def unit_done(self, timing: Timing) -> None:
        self._units += 1
        self._bars.update(self._task, description=f"{self._units} units done, last: {timing.stage}")

    def result(self, row: Row) -> None:
        self._results += 1
        self._bars.advance(self._task)
        if not self._console.is_terminal:
            count = f"[{self._results}/{self._plan.pending}]"
            status = "out of date" if is_out_of_date(row) else row["status"]
            self._console.print(f"{count} {Piece.of(row).pair} {row['method']}: {status}")


def print_plan(plan: Plan) -> None:
    """Print each point's directions by what is left to do for them."""
    states: dict[tuple[str, int], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in plan.done:
        states[row["config_id"], row["seed"]]["done"].append(Piece.of(row).pair)
    for job in plan.jobs:
        for piece in map(job.point.piece, job.directions):
            states[piece[:2]][_STATES[job.step]].append(piece.pair)
    configs = [point.config for point in plan.points]
    identities = ({"config_id": c.config_id, "config": json.dumps(c.identity)} for c in configs)
    labels = config_labels(identities)
    for config in configs:
        print(f"{labels[config.config_id]} (config {config.config_id}, seed {config.seed})")
        for state, pairs in states[config.config_id, config.seed].items():
            more = " ..." if len(pairs) > _LISTED_PAIRS else ""
            print(f"  {len(pairs)} {state}: {' '.join(pairs[:_LISTED_PAIRS])}{more}")
    alignments, done = sum(job.step == "start" for job in plan.jobs), len(plan.done)
    print(f"{plan.pending} directions to do in {alignments} alignments, {done} already done")
