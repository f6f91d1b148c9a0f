"""How a run reports its progress. Its warnings go to the logger `distbli`."""

from distbli.execution.pool import Activity
from distbli.store.records import Timing
from distbli.store.results import Row
from distbli.store.schemas import Piece


class Listener:
    """Ignores all that it is told. The command line shows it."""

    def planned(self, directions: int) -> None:
        """The run goes on with so many directions: composed ones, or the legs that they lack."""

    def unit_done(self, timing: Timing) -> None:
        """A unit of work was computed, rather than found in the folder."""

    def activity(self, now: Activity) -> None:
        """What the workers are doing. It comes about once a second."""

    def begun(self, pieces: list[Piece]) -> None:
        """Work on these directions, which share an alignment, has begun."""

    def mapped(self, pieces: list[Piece]) -> None:
        """They have their alignment, which is most of that work."""

    def training(self, language: str, steps_done: int, steps: int) -> None:
        """Training of a language's vectors has begun or resumed, or has saved a step."""

    def result(self, row: Row) -> None:
        """A direction is finished and stored."""
