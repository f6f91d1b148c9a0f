"""A pair's map as the later steps see it, whether it is new or read back from a result."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from distbli.align.projection import Alignment
from distbli.align.verdict import Verdict
from distbli.core.arrays import Pairs, WordPair
from distbli.execution.pool import Shared
from distbli.pipeline import spaces
from distbli.pipeline.load import Library
from distbli.pipeline.run_config import Config
from distbli.pipeline.start import seed_rows
from distbli.pipeline.work import Table, Work
from distbli.rank.retrieval import Retrieval
from distbli.store.records import fingerprint
from distbli.store.results import Row, provenance_of, read_map, verdict_of
from distbli.store.schemas import EncodedFiles


class Encodings(NamedTuple):
    """What an encoder makes of a pair: the source's and the target's words, and both together."""

    source: Shared
    target: Shared
    alignment: Alignment
    files: EncodedFiles

    def reversed(self) -> "Encodings":
        """The same, seen from the target."""
        files = replace(self.files, source=self.files.target, target=self.files.source)
        return Encodings(self.target, self.source, self.alignment.reversed(), files)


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
    restarts: list[Row] | None = None  # None where it was read back, and they are stored
    seeds: Pairs | None = None
    is_reversed: bool = False  # whether its file runs the other way
    encodings: Encodings | None = None

    def reversed(self) -> "Mapped":
        """The same alignment, seen from the target."""
        restarts = self.restarts and [row | {"via": row["via"][::-1]} for row in self.restarts]
        return replace(
            self,
            source=self.target,
            target=self.source,
            alignment=self.alignment.reversed(),
            via=self.via[::-1],
            restarts=restarts,
            seeds=None,
            encodings=self.encodings and self.encodings.reversed(),
            is_reversed=not self.is_reversed,
        )

    def in_space(self, config: Config, function: Callable[..., Any], *more: Any) -> tuple[Any, ...]:
        """The function and arguments of a unit that calls `function(space, *more)`."""
        stored = self.reversed() if self.is_reversed else self
        settings, encodings = config.method.part(Retrieval), stored.encodings
        name = fingerprint(self.key, self.verdict.aligned, settings, encodings and encodings.files)
        parts = stored.source, stored.target, stored.alignment, settings
        encoded = (encodings or [None] * 3)[:3]
        return spaces.in_space, function, name, self.is_reversed, *parts, *encoded, *more


async def from_result(
    work: Work, config: Config, library: Library, row: Row, words: list[WordPair] | None
) -> Mapped:
    """The stored alignment of a finished result, which had these seed `words` if any."""
    made, (source, target) = provenance_of(row), library.tables_of(row)
    seeds = await seed_rows(work.afresh(work.owner), config, source, target, words)
    alignment = await asyncio.to_thread(read_map, library.folder, row)
    return Mapped(
        source=source,
        target=target,
        alignment=alignment,
        verdict=verdict_of(row),
        key=made.map,
        way=row["way"],
        start=row["start"],
        via=tuple(row["via"]),
        seeds=seeds,
        is_reversed=made.reversed,
    )
