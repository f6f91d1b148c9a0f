"""One job, from its languages to its rows in every table."""

import asyncio
import json
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import msgspec

from distbli.align.arrays import Pairs
from distbli.align.finish import finish
from distbli.align.projection import Alignment
from distbli.align.starts import seed_pairs
from distbli.engine import outputs
from distbli.engine.library import Library, Loaded, Table, kept_table
from distbli.engine.listener import Listener
from distbli.engine.pairs import Direction
from distbli.engine.plan import Job, Point
from distbli.engine.restarts import Trial
from distbli.engine.routes import Router
from distbli.engine.units import Ledger, Scheduler
from distbli.errors import ConfigError, InputError, UnitError
from distbli.evaluation.measures import Scores
from distbli.evaluation.scores import WordPair, split_by_source
from distbli.formats import locations
from distbli.store.folder import RunFolder
from distbli.store.results import Row, provenance_of, read_alignment
from distbli.store.schemas import SCHEMAS, Piece, Provenance, encode_rows


@dataclass(frozen=True)
class Found:
    """A stored alignment, seen from one direction."""

    source: Table
    target: Table
    alignment: Alignment
    key: str
    restarts: list[Row]
    seeds: Pairs | None = None
    is_reversed: bool = False

    def reversed(self) -> "Found":
        restarts = [row | {"via": row["via"][::-1]} for row in self.restarts]
        alignment = self.alignment.reversed()
        return Found(self.target, self.source, alignment, self.key, restarts, None, True)


class JobRunner:
    def __init__(
        self, folder: RunFolder, scheduler: Scheduler, library: Library, listener: Listener
    ) -> None:
        self._folder, self._scheduler, self._library, self._listener = (
            folder,
            scheduler,
            library,
            listener,
        )
        self._routers: dict[Point, Router] = {}

    async def run(self, job: Job) -> list[Row]:
        """The result of each direction. An error of its own ends this job alone."""
        point, rows = job.point, []
        ledger = Ledger(self._scheduler, point.piece(job.directions[0]), point.code)
        try:
            if job.stored is not None:
                return [await self._rescore(point, job.pair, job.stored, ledger)]
            found = await self._align(point, job.pair, ledger)
            for direction in job.directions:
                piece = point.piece(direction)
                owned = dict(ledger.owned) if piece == ledger.owner else {}
                own = replace(ledger, owner=piece, owned=owned, used=dict(ledger.used))
                seen = found if direction == job.pair else found.reversed()
                rows.append(await self._publish(point, direction, seen, own))
        except (InputError, UnitError, ConfigError) as error:
            for direction in job.directions[len(rows) :]:
                row = _identity(point, direction) | {"status": "error", "error": str(error)}
                rows.append(await self._write(row, dict.fromkeys(SCHEMAS.keys() - {"results"})))
        return rows

    async def _align(self, point: Point, pair: Direction, ledger: Ledger) -> Found:
        config, inputs = point.config, point.inputs
        if point not in self._routers:
            table = partial(self._library.table, point)
            self._routers[point] = Router(
                config.method, config.seed, inputs.languages, inputs.directions, table
            )
        source, target = [await self._library.table(point, name, ledger) for name in pair]
        seeds = await self._seeds(point, pair, source, target, ledger)
        trial = await self._routers[point].start(ledger, pair, seeds)
        alignment, key = await finish_trial(trial, seeds)
        return Found(source, target, alignment, key, _restart_rows(trial), seeds)

    async def _seeds(
        self, point: Point, pair: Direction, source: Table, target: Table, ledger: Ledger
    ) -> Pairs | None:
        config = point.config
        if not config.method.supervised:
            return None
        if pair not in point.inputs.seeds:
            raise InputError(f"data.seeds holds no dictionary for {'-'.join(pair)}")
        words = await asyncio.to_thread(self._words, point, pair, "seeds")
        return await ledger.unit(
            "seeds", seed_pairs, source, target, words, config.method.seeds, config.seed
        )

    def _words(self, point: Point, direction: Direction, role: str) -> list[WordPair]:
        """The gold or the seeds; where they are the same, its test or its training part."""
        inputs, config = point.inputs, point.config
        read = inputs.read_pairs(
            (inputs.gold if role == "gold" else inputs.seeds)[direction], direction
        )
        for warning in read.warnings:
            self._listener.warning(warning)
        if not inputs.seeds_are_gold(direction):
            return read.pairs
        training, test = split_by_source(read.pairs, config.method.seeds.test_share, config.seed)
        return test if role == "gold" else training

    async def _score(
        self, point: Point, direction: Direction, found: Found, ledger: Ledger
    ) -> tuple[Row, bytes | None]:
        if direction not in point.inputs.gold:
            return asdict(Scores()), None
        gold = await asyncio.to_thread(self._words, point, direction, "gold")
        learned = (found.source, found.target, found.alignment, point.config.method.retrieval)
        scores, file = await ledger.unkept(
            "score", outputs.predictions_file, *learned, gold, found.seeds, ledger.owner
        )
        if not scores.n_test:
            self._listener.warning(f"{ledger.owner.pair} is not scored: no gold pair has vectors")
        return asdict(scores), file

    async def _dictionary(self, point: Point, found: Found, ledger: Ledger) -> bytes | None:
        config = point.config
        if config.dictionary.max_words == 0:
            return None
        learned = (found.source, found.target, found.alignment, config.method.retrieval)
        return await ledger.unkept(
            "dictionary", outputs.dictionary_file, *learned, config.dictionary, ledger.owner
        )

    async def _publish(
        self, point: Point, direction: Direction, found: Found, ledger: Ledger
    ) -> Row:
        dictionary, (scores, predictions) = await asyncio.gather(
            self._dictionary(point, found, ledger), self._score(point, direction, found, ledger)
        )
        alignment, piece = found.alignment, ledger.owner
        chosen = next(row for row in found.restarts if row["selected"])
        made = Provenance(
            point.dependencies(direction, chosen["via"], alignment.aligned),
            point.gold_key(direction),
            found.key,
            found.is_reversed,
            (found.source.fingerprint, found.target.fingerprint),
            point.config.method.retrieval,
            locations.public(point.inputs.languages[direction[0]]),
        )
        row = _identity(point, direction) | scores
        row |= {
            "status": "aligned" if alignment.aligned else "unaligned",
            "signal": alignment.signal,
            "agreement": alignment.agreement,
            "start": chosen["start"],
            "via": chosen["via"],
            "n_src_words": found.source.words,
            "n_tgt_words": found.target.words,
            "seconds": sum(timing.seconds for timing in ledger.used.values()),
            "provenance": msgspec.json.encode(made).decode(),
        }
        files = {
            "dictionaries": dictionary,
            "predictions": predictions,
            "restarts": encode_rows("restarts", piece, found.restarts),
            "timings": encode_rows("timings", piece, _timing_rows(ledger)),
        }
        await asyncio.to_thread(self._folder.clear_piece, "results", piece)
        return await self._write(row, files)

    async def _rescore(self, point: Point, direction: Direction, row: Row, ledger: Ledger) -> Row:
        folder, piece, made = self._folder, ledger.owner, provenance_of(row)
        sizes = row["n_src_words"], row["n_tgt_words"]
        source, target = (
            kept_table(folder, Loaded(*side)) for side in zip(made.vectors, sizes, strict=True)
        )
        seeds = await self._seeds(point, direction, source, target, replace(ledger, owned={}))
        alignment = await asyncio.to_thread(read_alignment, folder, made)
        found = Found(source, target, alignment, made.map, [], seeds)
        scores, predictions = await self._score(point, direction, found, ledger)
        earlier = (await asyncio.to_thread(folder.read_piece, "timings", piece)).to_pylist()
        timings = [one for one in earlier if one["stage"] != "score"] + _timing_rows(ledger)
        # Marked as unscored first, so that an interruption cannot pair old scores with new words.
        await self._write(row | asdict(Scores()) | {"provenance": _with_gold(made, "")}, {})
        row = row | scores | {"provenance": _with_gold(made, point.gold_key(direction))}
        files = {"predictions": predictions, "timings": encode_rows("timings", piece, timings)}
        return await self._write(row, files)

    async def _write(self, row: Row, files: dict[str, bytes | None]) -> Row:
        """The result goes last, as it marks the other pieces as complete."""
        piece = Piece.of(row)

        def write() -> None:
            for table, data in files.items():
                if data is None:
                    self._folder.clear_piece(table, piece)
                else:
                    self._folder.write_piece(table, piece, data)
            self._folder.write_piece("results", piece, encode_rows("results", piece, [row]))

        if row["status"] == "error":
            await asyncio.to_thread(self._folder.clear_piece, "results", piece)
        await asyncio.to_thread(write)
        return row


async def finish_trial(trial: Trial, seeds: Pairs | None) -> tuple[Alignment, str]:
    """The alignment from the best attempt, and its key under maps/."""
    settings = trial.method.finishing
    seed = trial.seed if settings.contrastive else 0  # or seeds would not share the work
    arguments = (
        trial.source,
        trial.target,
        trial.best[0],
        seeds or Pairs.of([], []),
        settings,
        trial.chance,
        seed,
    )
    alignment = await trial.ledger.unit("finish", finish, *arguments, place="maps")
    return alignment, trial.ledger.key(finish, *arguments)


def _identity(point: Point, direction: Direction) -> Row:
    config = point.config
    row: Row = dict.fromkeys(SCHEMAS["results"].names) | point.piece(direction)._asdict()
    return row | {"method": config.method.name, "config": json.dumps(config.identity), "via": []}


def _with_gold(made: Provenance, gold: str | None) -> str:
    return msgspec.json.encode(replace(made, gold=gold)).decode()


def _restart_rows(trial: Trial) -> list[Row]:
    selected = trial.selected
    return [
        {name: getattr(attempt, name) for name in ("start", "k", "n_seeds", "loss", "sweeps")}
        | {
            "restart": at,
            "signal": attempt.settled and attempt.objective / trial.chance,
            "via": list(via),
            "selected": at == selected,
        }
        for at, (attempt, via) in enumerate(trial.attempts)
    ]


def _timing_rows(ledger: Ledger) -> list[dict[str, Any]]:
    timings = sorted(ledger.owned.values(), key=lambda timing: timing.start)
    return [asdict(one) | {"start": datetime.fromtimestamp(one.start, UTC)} for one in timings]
