"""The map step: a shared space for a pair, from a start or through the hub."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from distbli.align import finish, joint, verdict
from distbli.align.projection import Alignment
from distbli.align.restarts import Trial
from distbli.align.routes import Router
from distbli.align.settings import Finishing
from distbli.align.signal import chance_level
from distbli.align.stages import unit_params
from distbli.core.arrays import Pairs, WordPair
from distbli.core.directions import Direction
from distbli.execution.pool import Shared
from distbli.pipeline import shards, spaces
from distbli.pipeline.load import Library, Loaded
from distbli.pipeline.method import Method
from distbli.pipeline.run_config import Config
from distbli.pipeline.start import only_attempt, restart_rows, seed_rows
from distbli.pipeline.work import Table, Work
from distbli.rank.retrieval import Retrieval
from distbli.search.neighbours import Found
from distbli.store.records import fingerprint
from distbli.store.results import Row, provenance_of, read_map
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
    key: str  # of its file under maps/
    start: str  # the kind of start that won, or the kind of space that needs none
    via: tuple[str, ...] = ()
    restarts: list[Row] | None = None  # None where it was read back, and they are stored
    seeds: Pairs | None = None
    is_reversed: bool = False  # whether its file runs the other way
    route_agreement: float | None = None  # where the route decided a borderline signal
    contradiction: str | None = None  # what the words say against a map that geometry accepts
    encodings: Encodings | None = None

    @property
    def spaces_match(self) -> bool:
        """The verdict of geometry alone."""
        return self.alignment.aligned or self.contradiction is not None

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
        name = fingerprint(
            self.key, self.alignment.aligned, settings, encodings and encodings.files
        )
        parts = stored.source, stored.target, stored.alignment, settings
        encoded = (encodings or [None] * 3)[:3]
        return spaces.in_space, function, name, self.is_reversed, *parts, *encoded, *more


async def from_vectors(
    work: Work, config: Config, router: Router, pair: Direction, words: list[WordPair] | None
) -> Mapped:
    """Find a start for the pair, with these seed `words` if any, and refine it into a map.

    If that fails the verdict, the other starts and routes get their turn. Where none of them
    passes, the first map stands.
    """
    source, target = await work.tables(pair)
    seeds = await seed_rows(work, config, source, target, words)
    if seeds is None and (joined := await _through_hub(work, config, router, pair)):
        return joined
    goes_on = config.method.has_second_try and _is_quick(config.method, source, target)
    trial = await router.start(work, pair, seeds, goes_on)
    finished = partial(_finished, work, config, source, target, seeds, trial)
    mapped = await finished(selected := trial.selected)
    if not mapped.alignment.aligned and config.method.has_second_try:
        failed = {selected}
        async for at in router.further(trial, pair, seeds):
            if at not in failed and (other := await finished(at)).alignment.aligned:
                mapped, selected = other, at
                break
            failed.add(at)
    return replace(mapped, restarts=restart_rows(trial, selected))


async def _finished(
    work: Work,
    config: Config,
    source: Table,
    target: Table,
    seeds: Pairs | None,
    trial: Trial,
    at: int,
) -> Mapped:
    """The map from one attempt. A sound route that it came by can vouch for a borderline one."""
    (start, via), finishing = trial.attempts[at], config.method.part(Finishing)
    arguments = source, target, start, seeds or Pairs.of([], []), finishing
    params: tuple[Any, ...] = unit_params(finishing.finishing_stages, config.method.params)
    if _is_quick(config.method, source, target):
        params = None, True
    if shards.needs_index(config.method, source, target):
        learned = await shards.learned(work, finish.learn, *arguments, *params)
        key, alignment = await shards.completed(work, source, target, learned, trial.chance)
    else:
        whole = *arguments, trial.chance, *params
        key, alignment = await work.kept("map", "finish", finish.finish, *whole, place="maps")
    mapped = Mapped(source, target, alignment, key, start.start, via, seeds=seeds)
    if (route := trial.sound_routes.get(via)) and verdict.is_borderline(alignment):
        chain = alignment, route.links, *route.tables
        _, agreement = await work.kept("verdict", "signal", verdict.route_agreement, *chain)
        if agreement >= verdict.MIN_ROUTE_AGREEMENT:
            vouched = replace(alignment, aligned=True)
            return replace(mapped, alignment=vouched, route_agreement=agreement)
    return mapped


class _Leg(NamedTuple):
    """A language's finished map with the hub, as its pairs need it."""

    choices: Found
    chance: float  # of the language with itself
    via: tuple[str, ...]


async def _through_hub(
    work: Work, config: Config, router: Router, pair: Direction
) -> Mapped | None:
    """The map that follows from both languages' maps with the hub, if it passes the verdict."""
    method, finishing = config.method, config.method.part(Finishing)
    source, target = await work.tables(pair)
    is_allowed = _is_quick(method, source, target) and not method.has_plug_in_start
    if not is_allowed or (hub := await router.hub_between(work, pair)) is None:
        return None
    if not _is_quick(method, await work.table(hub)):
        return None

    async def leg(name: str) -> _Leg | None:
        ordered, own = method.aligned_as((name, hub), False), await work.table(name)
        mapped, chance = await asyncio.gather(
            from_vectors(work, config, router, ordered, None),
            work.unit("signal", chance_level, own, own),
        )
        view = mapped if ordered[0] == name else mapped.reversed()
        if not view.alignment.aligned:
            return None
        unit = joint.hub_choices, view.source, view.target, view.alignment, finishing
        return _Leg((await work.kept("map", "route", *unit))[1], chance, view.via)

    first, second = await asyncio.gather(
        *(router.for_language(name, partial(leg, name)) for name in pair)
    )
    if first is None or second is None:
        return None
    arguments = source, target, first.choices, second.choices, finishing
    if shards.needs_index(method, source, target):
        learned, chance = await asyncio.gather(
            shards.learned(work, joint.learn_through_hub, *arguments),
            work.unit("signal", chance_level, source, target),
        )
        key, alignment = await shards.completed(work, source, target, learned, chance)
    else:
        unit = joint.finish_through_hub, *arguments, joint.rough_chance(first.chance, second.chance)
        key, alignment = await work.kept("map", "finish", *unit, place="maps")
    if not alignment.aligned:
        return None
    via = (*first.via, hub, *second.via[::-1])
    restarts = only_attempt("hub", alignment.signal, via)
    return Mapped(source, target, alignment, key, "hub", via, restarts)


def _is_quick(method: Method, *tables: Table) -> bool:
    return method.allows_shortcuts and min(table.words for table in tables) >= finish.QUICK_WORDS


async def from_result(
    work: Work, config: Config, library: Library, row: Row, words: list[WordPair] | None
) -> Mapped:
    """The stored alignment of a finished result, which had these seed `words` if any."""
    made, sizes = provenance_of(row), (row["n_src_words"], row["n_tgt_words"])
    source, target = map(library.kept, map(Loaded, made.vectors, sizes))
    seeds = await seed_rows(work.afresh(work.owner), config, source, target, words)
    alignment = await asyncio.to_thread(read_map, library.folder, made)
    known = made.map, row["start"], tuple(row["via"])
    verdicts = made.route_agreement, made.contradiction
    return Mapped(source, target, alignment, *known, None, seeds, made.reversed, *verdicts)
