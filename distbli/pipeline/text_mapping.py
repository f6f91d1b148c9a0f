"""The map step for parallel text, which gives both languages their vectors in one space."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from distbli.align import finish
from distbli.align.verdict import judge_text
from distbli.core.directions import Direction
from distbli.core.language import Language
from distbli.core.links import WordLinks
from distbli.execution.pool import Keep
from distbli.pipeline.load import Library, Loaded, keep_language
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.plan import Point
from distbli.pipeline.start import only_attempt
from distbli.pipeline.texts import check_parallel
from distbli.pipeline.work import Work
from distbli.store.folder import RunFolder
from distbli.store.records import Computed, Timing
from distbli.text.paired import PairedSpace, paired_lsa
from distbli.text.parallel import linked_space


@dataclass(frozen=True)
class _KeptSpace:
    """A `PairedSpace` whose two tables are under vectors/, like any other language."""

    source: Loaded
    target: Loaded
    signal: float
    links: WordLinks | None = None


def _keep_space(folder: RunFolder, keep: Keep, space: PairedSpace, timing: Timing) -> _KeptSpace:
    sides = (Language.of(side.words, side.vectors) for side in (space.source, space.target))
    source, target = (keep_language(folder, side) for side in sides)
    return keep(_KeptSpace(source, target, space.signal, space.links), timing)


async def from_text(work: Work, point: Point, library: Library, pair: Direction) -> Mapped:
    """Put both languages into one space by their parallel text, and link its words if asked."""
    config, folder = point.config, library.folder
    texts = [library.text(point, *sides) for sides in (pair, pair[::-1])]
    stage, is_linked = config.method.space, config.method.space == "links"
    function: Callable[..., PairedSpace] = linked_space if is_linked else paired_lsa
    arguments: tuple[Any, ...] = (*texts, config.method.lsa, config.seed, config.data.max_words)
    arguments += (config.method.links,) * is_linked

    async def compute(keep: Keep) -> tuple[_KeptSpace, Timing]:
        await asyncio.to_thread(check_parallel, *texts)
        with_tables = partial(_keep_space, folder, keep)
        return await work.cache.pool.call(stage, function, arguments, keep=with_tables)

    def has_tables(space: _KeptSpace) -> bool:
        return all(folder.has_record("vectors", side.key) for side in (space.source, space.target))

    unit = {"kind": _KeptSpace, "compute": compute, "is_usable": has_tables}
    _, space = await work.record("map", stage, function, *arguments, **unit)
    for text in texts:
        if text.timing:
            work.note(text.fingerprint, Computed(None, text.timing, work.owner))
    source, target = library.kept(space.source), library.kept(space.target)
    key, alignment = await work.map_record(
        finish.shared_alignment, source, target, space.signal, space.links
    )
    return Mapped(
        source=source,
        target=target,
        alignment=alignment,
        verdict=judge_text(space.signal),
        key=key,
        way=config.method.space,
        start=config.method.space,
        restarts=only_attempt(config.method.space, space.signal),
    )
