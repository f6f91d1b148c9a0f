"""The order of the steps for one pair: in a run's folder, or in memory."""

from asyncio import gather, to_thread
from functools import partial

from distbli.align.routes import Router
from distbli.core.arrays import WordPair
from distbli.core.errors import ConfigError, InputError, UnitError
from distbli.core.language import Language
from distbli.core.once import Once
from distbli.execution import running
from distbli.execution.pool import Need, Pool
from distbli.execution.units import Cache
from distbli.pipeline import mapping, ranking, score, spaces, verdict
from distbli.pipeline.encode import with_encodings
from distbli.pipeline.listener import Listener
from distbli.pipeline.load import Library
from distbli.pipeline.plan import Job, Point
from distbli.pipeline.publish import Draft, Published, draft, publish, publish_error
from distbli.pipeline.ranking import Ranked, Views
from distbli.pipeline.run_config import Config
from distbli.pipeline.work import Table, Work
from distbli.store.inventory import Sizes
from distbli.store.results import Row
from distbli.store.schemas import Files, Piece

_OWN_ERRORS = InputError, UnitError, ConfigError


class JobRunner:
    """Carries out the jobs of one run, which share their languages, units and routes."""

    def __init__(self, cache: Cache, library: Library, listener: Listener) -> None:
        self._cache, self._library, self._listener = cache, library, listener
        self._routers: dict[Point, Router] = {}
        self._names: dict[tuple[Point, str], set[str]] = {}  # by the fingerprint of their table
        self._encoded = Once()
        self.written: Sizes = {}

    async def run(self, job: Job) -> list[Row]:
        """The stored row of each of the job's directions. An error of its own ends it alone."""
        point, library, folder = job.point, self._library, self._library.folder
        pieces = list(map(point.piece, job.directions))
        work = Work(self._cache, partial(library.table, point), point.plug_ins, pieces[0])
        outcomes: dict[Piece, Row | Exception] = {}
        self._listener.begun(pieces)
        try:
            mapped = await self._map(job, work)
            self._note_tables(job, mapped)
            if job.step != "score":
                mapped = await verdict.checked(work, point.config, mapped, job.pair)
            if point.config.method.encoder:
                mapped = await with_encodings(work, point, folder, mapped, self._encoded)
            self._listener.mapped(pieces)
            views = {
                piece: mapped if direction == job.pair else mapped.reversed()
                for piece, direction in zip(pieces, job.directions, strict=True)
            }
            # Scores come before the last unit, so that its worker can store it all.
            drafts, ranked = await gather(
                self._drafts(job, work, views, outcomes),
                ranking.in_shards(work, point.config, views if _ranks(job) else {}),
            )
            if drafts:
                published = await self._store(job, work, views, drafts, ranked)
                outcomes |= {Piece.of(row): row for row in published.rows}
                self.written |= published.sizes
        except _OWN_ERRORS as error:
            outcomes = dict.fromkeys(pieces, error) | outcomes
        return [
            await to_thread(publish_error, folder, job, piece, one)
            if isinstance(one := outcomes[piece], Exception)
            else one
            for piece in pieces
        ]

    async def _drafts(
        self, job: Job, work: Work, views: Views, outcomes: dict[Piece, Row | Exception]
    ) -> list[Draft]:
        """Of the directions that can be scored. The errors of the others go to `outcomes`."""
        drafts = []
        for piece, view in views.items():
            own = work.afresh(piece)
            try:
                found = await score.scores(own, job.point, self._library, view, piece)
                drafts.append(await to_thread(draft, job, piece, view, *found, own))
            except _OWN_ERRORS as error:
                outcomes[piece] = error
        return drafts

    async def _store(
        self, job: Job, work: Work, views: Views, drafts: list[Draft], ranked: Ranked
    ) -> Published:
        """With new dictionaries where they are due."""
        store = partial(publish, self._library.folder, drafts)
        if _ranks(job):
            scored = {(piece := Piece.of(one.row)): views[piece] for one in drafts}
            return await ranking.dictionaries(work, job.point.config, scored, ranked, store)
        files: Files = {} if job.step == "score" else {"dictionaries": None}
        arguments = work.spent(), [files] * len(drafts)
        done = await self._cache.pool.with_files("publish", store, arguments, Need())
        return done[0] if done else await to_thread(store, *arguments)

    def _note_tables(self, job: Job, mapped: mapping.Mapped) -> None:
        for name, table in zip(job.pair, (mapped.source, mapped.target), strict=True):
            names = self._names.setdefault((job.point, table.fingerprint), set())
            if names and name not in names:
                self._library.warn(verdict.same_table(min(names), name))
            names.add(name)

    async def _map(self, job: Job, work: Work) -> mapping.Mapped:
        point, library, config = job.point, self._library, job.point.config
        method, inputs = config.method, point.inputs
        seeds = await library.seeds(job, work)
        if job.step != "start":
            return await mapping.from_result(work, config, library, job.finished[job.pair], seeds)
        if method.reads_text:
            from distbli.pipeline.text_mapping import from_text  # which loads numba

            return await from_text(work, point, library, job.pair)
        if point not in self._routers:
            self._routers[point] = Router(method, config.seed, inputs.languages, inputs.directions)
        return await mapping.from_vectors(work, config, self._routers[point], job.pair, seeds)


def _ranks(job: Job) -> bool:
    return job.step != "score" and job.point.config.dictionary.max_words != 0


def align_in_memory(
    config: Config, languages: dict[str, Language], seeds: list[WordPair] | None
) -> mapping.Mapped:
    """The steps up to the verdict, from the first of two languages to the second, run inline."""
    src, tgt = languages
    pair = config.method.aligned_as((src, tgt), seeds is not None)
    router = Router(config.method, config.seed, languages, [pair])

    async def table(name: str, _: Work) -> Table:
        return Table(name, len(languages[name].words), lambda: languages[name])

    async def steps(pool: Pool) -> mapping.Mapped:
        work = Work(Cache(pool), table)
        mapped = await mapping.from_vectors(work, config, router, pair, seeds)
        return await verdict.checked(work, config, mapped, pair)

    try:
        mapped = running.inline(steps)
    finally:
        spaces.forget()
    return mapped if pair == (src, tgt) else mapped.reversed()
