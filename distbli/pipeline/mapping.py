"""A pair's map with its verdict, as the ladder or an LSA of parallel text makes it."""

from dataclasses import dataclass

from distbli.align.projection import Alignment
from distbli.align.verdict import Verdict
from distbli.core.arrays import Pairs
from distbli.pipeline.work import Table
from distbli.store.results import Row


@dataclass(frozen=True)
class Mapped:
    """A pair's alignment with its two languages, seen from one direction."""

    source: Table
    target: Table
    alignment: Alignment
    verdict: Verdict
    key: str  # of its file under maps/
    way: str
    start: str  # the kind of start that won, or the kind of space that needs none
    via: tuple[str, ...] = ()
    restarts: list[Row] | None = None  # None until all its tries are over
    seeds: Pairs | None = None
