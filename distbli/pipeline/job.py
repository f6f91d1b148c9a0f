"""The order of the steps for one pair: in a run's folder, or in memory."""

from asyncio import gather, to_thread
from collections import defaultdict
from dataclasses import replace
from functools import partial

from distbli.core.arrays import WordPair
from distbli.core.errors import ConfigError, InputError, UnitError
from distbli.core.language import Language
from distbli.core.once import Once
from distbli.execution import running
from distbli.execution.pool import Need, Pool
from distbli.execution.units import Cache
from distbli.pipeline import ranking, score, translators, verdict
from distbli.pipeline.aligning import Aligner, Groundwork
from distbli.pipeline.composing import composed
from distbli.pipeline.encode import with_encodings
from distbli.pipeline.ladder import Ladder
from distbli.pipeline.listener import Listener
from distbli.pipeline.load import Library
from distbli.pipeline.plan import Job, Point
from distbli.pipeline.publish import Draft, draft, publish, publish_error
from distbli.pipeline.ranking import Ranked, Views
from distbli.pipeline.run_config import Config
from distbli.pipeline.sources import Outcome, Sources
from distbli.pipeline.work import Table, Work
from distbli.rank.sources.seeds import Seeds
from distbli.rank.translator import Translator
from distbli.store.journal import Published
from distbli.store.schemas import Files, Piece

_JOB_ERRORS = InputError, UnitError, ConfigError
Errors = dict[Piece, Exception]


class JobRunner:
    """Carries out the jobs of one run, which share their languages, units and routes."""

    def __init__(self, cache: Cache, library: Library, listener: Listener) -> None:
        self._cache, self._library, self._listener = cache, library, listener
        self._aligners: dict[Point, Aligner] = {}
        self._names: dict[tuple[Point, str], set[str]] = {}  # by the fingerprint of their table
        self._encoded = Once()
        self._begun: dict[Piece, list[Groundwork]] = defaultdict(list)  # by their owners

    async def lay_groundwork(self, name: str, jobs: list[Job]) -> Groundwork | None:
        """Do what all these jobs of one point need of their language `name`. None if that fails."""
        point = jobs[0].point
        try:
            laid = await self._aligner(point).lay_groundwork(
                self._new_work(jobs[0]), name, [job.pair for job in jobs]
            )
        except _JOB_ERRORS:
            return None
        if laid.table:
            self._warn_of_copy(point, name, laid.table.key)
        self.build_on(point, laid)
        return laid

    def build_on(self, point: Point, laid: Groundwork) -> None:
        """Take a language's groundwork as done. Its times count for the job that asked for it."""
        self._aligner(point).build_on(laid)
        self._begun[laid.owner].append(laid)

    async def run(self, job: Job) -> Published:
        """The stored row of each of the job's directions. A job that fails stops no other."""
        pieces = list(map(job.point.piece, job.directions))
        published, errors = Published(), Errors()
        self._listener.begun(pieces)
        try:
            published = await self._steps(job, pieces, errors)
        except _JOB_ERRORS as error:
            errors = dict.fromkeys(pieces, error) | errors
        for piece, cause in errors.items():
            published.add(await to_thread(publish_error, self._library.folder, job, piece, cause))
        return published

    def _new_work(self, job: Job) -> Work:
        point = job.point
        load, owner = partial(self._library.table, point), point.piece(job.directions[0])
        return Work(self._cache, load, point.plug_ins, owner)

    def _aligner(self, point: Point) -> Aligner:
        if point not in self._aligners:
            self._aligners[point] = Aligner(point, self._library)
        return self._aligners[point]

    async def _steps(self, job: Job, pieces: list[Piece], errors: Errors) -> Published:
        """Align, encode, score, rank and store. A direction that fails alone goes to `errors`."""
        point, library, work = job.point, self._library, self._new_work(job)
        for laid in self._begun.get(pieces[0], ()):
            work.owned |= laid.owned
            work.used |= laid.used
        sources = await self._sources(job, work)
        if sources.map:
            for name, table in zip(job.pair, (sources.map.source, sources.map.target), strict=True):
                self._warn_of_copy(point, name, table.fingerprint)
        if point.config.method.encoder and not job.bridges:
            sources = await with_encodings(work, point, library.folder, sources, self._encoded)
        self._listener.mapped(pieces)
        views = {
            piece: sources if direction == job.pair else sources.reversed()
            for piece, direction in zip(pieces, job.directions, strict=True)
        }
        # Scores come before the last unit, so that its worker can store it all.
        drafts, ranked = await gather(
            self._score(job, work, views, errors),
            ranking.in_shards(work, point.config, views if _ranks(job) else {}),
        )
        if not drafts:
            return Published()
        return await self._store(job, work, views, drafts, ranked)

    async def _sources(self, job: Job, work: Work) -> Sources:
        """The pair's sources: made now, or those of its finished result."""
        if job.step != "start":
            return await to_thread(Sources.of_result, self._library, job.finished[job.pair])
        if job.bridges:
            return await composed(job, self._library)
        return await self._aligner(job.point).sources(work, job.pair)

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

    def _warn_of_copy(self, point: Point, name: str, table_key: str) -> None:
        names = self._names.setdefault((point, table_key), set())
        if names and name not in names:
            self._library.warn(verdict.same_table(min(names), name))
        names.add(name)


def _ranks(job: Job) -> bool:
    return job.step != "score" and job.point.config.dictionary.max_words != 0


def align_in_memory(
    config: Config, languages: dict[str, Language], seeds: list[WordPair] | None
) -> tuple[Translator, Outcome]:
    """The translator from the first of two languages to the second, made inline."""
    src, tgt = languages
    pair = config.method.aligned_as((src, tgt), seeds is not None)
    ladder = Ladder(config, languages, [pair])

    async def table(name: str, _: Work) -> Table:
        return Table(name, len(languages[name].words), lambda: languages[name])

    async def steps(pool: Pool) -> Sources:
        return Sources.of_map(await ladder.map(Work(Cache(pool), table), pair, seeds))

    try:
        sources = running.inline(steps)
    finally:
        translators.forget()
    translator, outcome = sources.translator(config.method.ranking), sources.outcome
    if seeds and not config.method.seeds.is_experiment:
        translator = replace(translator, seeds=Seeds(seeds))
    return (
        (translator, outcome) if pair == (src, tgt) else (translator.reversed(), outcome.reversed())
    )
