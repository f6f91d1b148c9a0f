"""What `distbli embed` shows on standard error while it works."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn
from rich.progress import TimeRemainingColumn as Remaining

from distbli.pipeline.listener import Listener


class TrainingProgress(Listener):
    """A bar for each language in a terminal, and a line for each step in a log."""

    def __init__(self) -> None:
        self._console = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        name = TextColumn("{task.description}", markup=False)
        columns = (name, BarColumn(), MofNCompleteColumn(), Remaining())
        self._bars = Progress(
            *columns, console=self._console, transient=True, speed_estimate_period=86_400
        )
        self._tasks: dict[str, TaskID] = {}

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def warning(self, message: str) -> None:
        self._console.print(f"warning: {message}")

    def training(self, language: str, steps_done: int, steps: int) -> None:
        if not self._console.is_terminal:
            self._console.print(f"{language}: {steps_done} of {steps} steps done")
        elif language in self._tasks:
            self._bars.update(self._tasks[language], completed=steps_done)
        else:
            self._tasks[language] = self._bars.add_task(language, total=steps, completed=steps_done)
