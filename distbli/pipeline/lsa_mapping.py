"""The map step of `method=lsa`: parallel text gives both languages their vectors in one space."""

import asyncio
from dataclasses import dataclass
from functools import partial

from distbli.align import finish
from distbli.align.verdict import judge_text
from distbli.core.directions import Direction
from distbli.core.language import Language
from distbli.pipeline.load import Library, Loaded, keep_language
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.plan import Point
from distbli.pipeline.start import only_attempt
from distbli.pipeline.texts import check_parallel
from distbli.pipeline.ways import LSA
from distbli.pipeline.work import Work
from distbli.store.folder import RunFolder
from distbli.text.paired import PairedSpace, paired_lsa


@dataclass(frozen=True)
class _KeptSpace:
    """A `PairedSpace` whose two tables are under vectors/, like any other language."""

    source: Loaded
    target: Loaded
    signal: float


async def by_lsa(work: Work, point: Point, library: Library, pair: Direction) -> Mapped:
    """Put both languages into one space by their parallel text."""
    config, folder = point.config, library.folder
    source_text, target_text = library.texts(point, pair)
    await asyncio.to_thread(check_parallel, source_text, target_text)

    def is_stored(space: _KeptSpace) -> bool:
        return all(folder.has_record("vectors", side.key) for side in (space.source, space.target))

    space = await work.stored_apart(
        "map",
        LSA,
        paired_lsa,
        [source_text, target_text, config.method.lsa, config.seed, config.data.max_words],
        store=partial(_keep_space, folder),
        is_stored=is_stored,
        kind=_KeptSpace,
    )
    source, target = library.kept(space.source), library.kept(space.target)
    key, alignment = await work.map_record(finish.shared_alignment, source, target, space.signal)
    return Mapped(
        source=source,
        target=target,
        alignment=alignment,
        verdict=judge_text(space.signal),
        key=key,
        way=LSA,
        start=LSA,
        restarts=only_attempt(LSA, space.signal),
    )


def _keep_space(folder: RunFolder, space: PairedSpace) -> _KeptSpace:
    source = keep_language(folder, Language.of(space.source.words, space.source.vectors))
    target = keep_language(folder, Language.of(space.target.words, space.target.vectors))
    return _KeptSpace(source, target, space.signal)
