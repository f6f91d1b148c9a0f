"""The order of the steps for one pair: in a run's folder, or in memory."""

from asyncio import gather, to_thread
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
from distbli.pipeline.aligning import Aligner
from distbli.pipeline.composing import composed
from distbli.pipeline.encode import with_encodings
from distbli.pipeline.ladder import Ladder
from distbli.pipeline.listener import Listener
from distbli.pipeline.load import Library
from distbli.pipeline.plan import Job, Point
from distbli.pipeline.publish import Draft, Published, draft, publish, publish_error
from distbli.pipeline.ranking import Ranked, Views
from distbli.pipeline.run_config import Config
from distbli.pipeline.sources import Outcome, Sources
from distbli.pipeline.work import Table, Work
from distbli.rank.sources.seeds import Seeds
from distbli.rank.translator import Translator
from distbli.store.inventory import Sizes
from distbli.store.results import Row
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
        """Align, encode, score, rank and store. A direction that fails alone goes to `errors`."""
        point, library = job.point, self._library
        work = Work(self._cache, partial(library.table, point), point.plug_ins, owner=pieces[0])
        sources = await self._sources(job, work)
        self._warn_of_copies(job, sources)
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
            return []
        published = await self._store(job, work, views, drafts, ranked)
        self.written |= published.sizes
        return published.rows

    async def _sources(self, job: Job, work: Work) -> Sources:
        """The pair's sources: made now, or those of its finished result."""
        if job.step != "start":
            return await to_thread(Sources.of_result, self._library, job.finished[job.pair])
        if job.bridges:
            return await composed(job, self._library)
        if job.point not in self._aligners:
            self._aligners[job.point] = Aligner(job.point, self._library)
        return await self._aligners[job.point].sources(work, job.pair)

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

    def _warn_of_copies(self, job: Job, sources: Sources) -> None:
        if not sources.map:
            return
        for name, table in zip(job.pair, (sources.map.source, sources.map.target), strict=True):
            names = self._names.setdefault((job.point, table.fingerprint), set())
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
