"""The order of the steps for one pair: in a run's folder, or in memory."""

from asyncio import to_thread
from functools import partial

from distbli.align.routes import Router
from distbli.core.arrays import WordPair
from distbli.core.errors import ConfigError, InputError, UnitError
from distbli.core.language import Language
from distbli.execution import running
from distbli.execution.pool import Pool
from distbli.execution.units import Cache
from distbli.pipeline import mapping, ranking, score, spaces, verdict
from distbli.pipeline.encode import with_encodings
from distbli.pipeline.load import Library
from distbli.pipeline.plan import Job, Point
from distbli.pipeline.publish import publish, publish_error
from distbli.pipeline.run_config import Config
from distbli.pipeline.work import Table, Work
from distbli.store.results import Row
from distbli.store.schemas import Files


class JobRunner:
    """Carries out the jobs of one run, which share their languages, units and routes."""

    def __init__(self, cache: Cache, library: Library) -> None:
        self._cache, self._library = cache, library
        self._routers: dict[Point, Router] = {}
        self._names: dict[tuple[Point, str], set[str]] = {}  # by the fingerprint of their table

    async def run(self, job: Job) -> list[Row]:
        """The stored row of each of the job's directions. An error of its own ends it alone."""
        point, library, folder, rows = job.point, self._library, self._library.folder, []
        pieces = list(map(point.piece, job.directions))
        work = Work(self._cache, partial(library.table, point), point.plug_ins, pieces[0])
        try:
            mapped = await self._map(job, work)
            self._note_tables(job, mapped)
            if job.step != "score":
                mapped = await verdict.checked(work, point.config, mapped, job.pair)
            if point.config.method.encoder:
                mapped = await with_encodings(work, point, folder, mapped)
            views = [mapped if one == job.pair else mapped.reversed() for one in job.directions]
            ranked: list[Files] = [{} for _ in pieces]
            if job.step != "score":
                ranked = await ranking.dictionaries(work, point.config, views[0], pieces)
            for piece, view, files in zip(pieces, views, ranked, strict=True):
                own = work.continued_for(piece)
                scores, files["predictions"] = await score.scores(own, point, library, view, piece)
                rows.append(await to_thread(publish, folder, job, piece, view, scores, files, own))
        except (InputError, UnitError, ConfigError) as error:
            for piece in pieces[len(rows) :]:
                rows.append(await to_thread(publish_error, folder, job, piece, error))
        return rows

    def _note_tables(self, job: Job, mapped: mapping.Mapped) -> None:
        for name, table in zip(job.pair, (mapped.source, mapped.target), strict=True):
            names = self._names.setdefault((job.point, table.fingerprint), set())
            if names and name not in names:
                self._library.warn(verdict.same_table(min(names), name))
            names.add(name)

    async def _map(self, job: Job, work: Work) -> mapping.Mapped:
        point, library, config = job.point, self._library, job.point.config
        method, inputs = config.method, point.inputs
        is_seeded = point.is_seeded(job.directions[0])
        seeds = await library.word_pairs(point, job.pair, "seeds") if is_seeded else None
        if job.step != "start":
            return await mapping.from_result(work, config, library, job.finished[job.pair], seeds)
        if method.reads_text:
            return await mapping.from_text(work, point, library, job.pair)
        if point not in self._routers:
            self._routers[point] = Router(method, config.seed, inputs.languages, inputs.directions)
        return await mapping.from_vectors(work, config, self._routers[point], job.pair, seeds)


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
