"""What a method hands over to be published, whether it learned from vectors or from text."""

from dataclasses import dataclass
from typing import Protocol

from distbli.align.projection import Alignment
from distbli.core.arrays import Pairs
from distbli.core.directions import Direction
from distbli.engine.library import Table
from distbli.engine.plan import Point
from distbli.engine.units import Ledger
from distbli.store.results import Row


@dataclass(frozen=True)
class Learned:
    """A stored alignment, seen from one direction."""

    source: Table
    target: Table
    alignment: Alignment
    key: str  # of its file under maps/
    restarts: list[Row]
    seeds: Pairs | None = None
    # Where each side's words beyond the stored ones can be looked up.
    vector_files: tuple[str | None, str | None] = (None, None)
    is_reversed: bool = False

    def reversed(self) -> "Learned":
        return Learned(
            self.target,
            self.source,
            self.alignment.reversed(),
            self.key,
            [row | {"via": row["via"][::-1]} for row in self.restarts],
            vector_files=(self.vector_files[1], self.vector_files[0]),
            is_reversed=True,
        )


class Learner(Protocol):
    async def learn(self, point: Point, pair: Direction, ledger: Ledger) -> Learned: ...
