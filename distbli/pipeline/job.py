"""The order of the steps for one pair: in a run's folder, or in memory."""

from asyncio import gather, to_thread
from functools import partial

from distbli.core.arrays import WordPair
from distbli.core.errors import ConfigError, InputError, UnitError
from distbli.core.language import Language
from distbli.core.once import Once
from distbli.execution import running
from distbli.execution.pool import Need, Pool
from distbli.execution.units import Cache
from distbli.pipeline import mapping, ranking, score, spaces, verdict
from distbli.pipeline.encode import with_encodings
from distbli.pipeline.ladder import Ladder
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

_JOB_ERRORS = InputError, UnitError, ConfigError
Errors = dict[Piece, Exception]


class JobRunner:
    """Carries out the jobs of one run, which share their languages, units and routes."""

    def __init__(self, cache: Cache, library: Library, listener: Listener) -> None:
        self._cache, self._library, self._listener = cache, library, listener
        self._ladders: dict[Point, Ladder] = {}
        self._names: dict[tuple[Point, str], set[str]] = {}  # by the fingerprint of their table
        self._encoded = Once()
        self.written: Sizes = {}

    async def run(self, job: Job) -> list[Row]:
        """The stored row of each of the job's directions. A job that fails stops no other."""
        pieces = list(map(job.point.piece, job.directions))
        rows: dict[Piece, Row] = {}
        errors: Errors = {}
        self._listener.begun(pieces)
        try:
            rows = {Piece.of(row): row for row in await self._steps(job, pieces, errors)}
        except _JOB_ERRORS as error:
            errors = dict.fromkeys(pieces, error) | errors
        for piece, cause in errors.items():
            rows[piece] = await to_thread(publish_error, self._library.folder, job, piece, cause)
        return [rows[piece] for piece in pieces]

    async def _steps(self, job: Job, pieces: list[Piece], errors: Errors) -> list[Row]:
        """Map, encode, score, rank and store. A direction that fails alone is added to `errors`."""
        point, library = job.point, self._library
        work = Work(self._cache, partial(library.table, point), point.plug_ins, owner=pieces[0])
        mapped = await self._map(job, work)
        self._warn_of_copies(job, mapped)
        if point.config.method.encoder:
            mapped = await with_encodings(work, point, library.folder, mapped, self._encoded)
        self._listener.mapped(pieces)
        views = {
            piece: mapped if direction == job.pair else mapped.reversed()
            for piece, direction in zip(pieces, job.directions, strict=True)
        }
        # Scores come before the last unit, so that its worker can store it all.
        drafts, ranked = await gather(
            self._score(job, work, views, errors),
            ranking.in_shards(work, point.config, views if _ranks(job) else {}),
        )
        if not drafts:
            return []
        published = await self._store(job, work, views, drafts, ranked)
        self.written |= published.sizes
        return published.rows

    async def _map(self, job: Job, work: Work) -> mapping.Mapped:
        """The pair's map with its verdict: read back, from parallel text, or by the ladder."""
        point, library, config = job.point, self._library, job.point.config
        seeds = await library.seeds(job, work)
        if job.step != "start":
            return await mapping.from_result(work, config, library, job.finished[job.pair], seeds)
        if config.method.reads_text:
            from distbli.pipeline.text_mapping import from_text  # which loads numba

            return await from_text(work, point, library, job.pair)
        if point not in self._ladders:
            self._ladders[point] = Ladder(config, point.inputs.languages, point.inputs.directions)
        return await self._ladders[point].map(work, job.pair, seeds)

    async def _score(self, job: Job, work: Work, views: Views, errors: Errors) -> list[Draft]:
        """A draft for each direction that can be scored. The others are added to `errors`."""
        drafts = []
        for piece, view in views.items():
            scoring = work.afresh(piece)
            try:
                scores, predictions = await score.scores(
                    scoring, job.point, self._library, view, piece
                )
                drafts.append(
                    await to_thread(draft, job, piece, view, scores, predictions, scoring)
                )
            except _JOB_ERRORS as error:
                errors[piece] = error
        return drafts

    async def _store(
        self, job: Job, work: Work, views: Views, drafts: list[Draft], ranked: Ranked
    ) -> Published:
        """Store the drafts, with new dictionaries if the job ranks."""
        store = partial(publish, self._library.folder, drafts)
        if _ranks(job):
            pieces = [Piece.of(result.row) for result in drafts]
            scored = {piece: views[piece] for piece in pieces}
            return await ranking.dictionaries(work, job.point.config, scored, ranked, store)
        files: Files = {} if job.step == "score" else {"dictionaries": None}
        arguments = work.spent(), [files] * len(drafts)
        done = await self._cache.pool.with_files("publish", store, arguments, Need())
        return done[0] if done else await to_thread(store, *arguments)

    def _warn_of_copies(self, job: Job, mapped: mapping.Mapped) -> None:
        for name, table in zip(job.pair, (mapped.source, mapped.target), strict=True):
            names = self._names.setdefault((job.point, table.fingerprint), set())
            if names and name not in names:
                self._library.warn(verdict.same_table(min(names), name))
            names.add(name)


def _ranks(job: Job) -> bool:
    return job.step != "score" and job.point.config.dictionary.max_words != 0


def align_in_memory(
    config: Config, languages: dict[str, Language], seeds: list[WordPair] | None
) -> mapping.Mapped:
    """The map with its verdict from the first of two languages to the second, made inline."""
    src, tgt = languages
    pair = config.method.aligned_as((src, tgt), seeds is not None)
    ladder = Ladder(config, languages, [pair])

    async def table(name: str, _: Work) -> Table:
        return Table(name, len(languages[name].words), lambda: languages[name])

    async def steps(pool: Pool) -> mapping.Mapped:
        return await ladder.map(Work(Cache(pool), table), pair, seeds)

    try:
        mapped = running.inline(steps)
    finally:
        spaces.forget()
    return mapped if pair == (src, tgt) else mapped.reversed()
