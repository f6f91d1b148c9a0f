"""What a run shows on standard error while it works, and the plan of a dry run."""

import json
from collections import defaultdict
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from distbli.pipeline.listener import Listener
from distbli.pipeline.plan import Plan
from distbli.store.records import Timing
from distbli.store.results import Row, config_labels, is_out_of_date
from distbli.store.schemas import Piece

_LISTED_PAIRS = 40
_STATES = {"start": "to align", "rank": "to rank again", "score": "to rescore"}


class ProgressDisplay(Listener):
    """A bar in a terminal, and a line for each result in a log."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._units, self._results = plan, 0, 0
        self._warned: set[str] = set()
        self._console = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        columns = (
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}"),
        )
        self._bar = Progress(
            *columns, console=self._console, transient=True, disable=not self._console.is_terminal
        )
        self._task = self._bar.add_task("starting", total=plan.pending)

    def __enter__(self) -> Self:
        self._console.print(
            f"{self._plan.pending} directions to do, {len(self._plan.done)} already done"
        )
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def warning(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._console.print(f"warning: {message}")

    def unit_done(self, timing: Timing) -> None:
        self._units += 1
        self._bar.update(self._task, description=f"{self._units} units done, last: {timing.stage}")

    def result(self, row: Row) -> None:
        self._results += 1
        self._bar.advance(self._task)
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
    labels = config_labels(
        {"config_id": c.config_id, "config": json.dumps(c.identity)} for c in configs
    )
    for config in configs:
        print(f"{labels[config.config_id]} (config {config.config_id}, seed {config.seed})")
        for state, pairs in states[config.config_id, config.seed].items():
            more = " ..." if len(pairs) > _LISTED_PAIRS else ""
            print(f"  {len(pairs)} {state}: {' '.join(pairs[:_LISTED_PAIRS])}{more}")
    alignments = sum(job.step == "start" for job in plan.jobs)
    print(
        f"{plan.pending} directions to do in {alignments} alignments, {len(plan.done)} already done"
    )
