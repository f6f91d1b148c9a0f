"""From what was learned about a direction to its rows in every table."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

import msgspec

from distbli.align.projection import Alignment
from distbli.core.directions import Direction
from distbli.engine import outputs
from distbli.engine.learned import Learned
from distbli.engine.library import Loaded, kept_table
from distbli.engine.listener import Listener
from distbli.engine.plan import Point
from distbli.engine.units import Ledger
from distbli.engine.word_pairs import KnownPairs
from distbli.evaluation.measures import LOW_COVERAGE, Scores
from distbli.formats import locations
from distbli.store.folder import RunFolder
from distbli.store.results import Row, provenance_of, read_map
from distbli.store.schemas import SCHEMAS, Piece, Provenance, encode_rows


class Publisher:
    def __init__(self, folder: RunFolder, known: KnownPairs, listener: Listener) -> None:
        self._folder, self._known, self._listener = folder, known, listener

    async def dictionaries(
        self, point: Point, directions: list[Direction], found: Learned, ledger: Ledger
    ) -> Sequence[bytes | None]:
        """The files of one direction, from which `found` is seen, and perhaps of its reverse."""
        config, pieces = point.config, list(map(point.piece, directions))
        if config.dictionary.max_words == 0:
            return [None] * len(pieces)
        learned = (found.source, found.target, found.alignment, config.method.retrieval)
        return await ledger.unkept(
            "dictionary", outputs.dictionary_files, *learned, config.dictionary, pieces
        )

    async def publish(
        self,
        point: Point,
        direction: Direction,
        found: Learned,
        dictionary: bytes | None,
        ledger: Ledger,
    ) -> Row:
        scores, predictions = await self._score(point, direction, found, ledger)
        alignment, piece = found.alignment, ledger.owner
        chosen = next(row for row in found.restarts if row["selected"])
        made = Provenance(
            point.dependencies(direction, chosen["via"], alignment.aligned),
            point.gold_key(direction),
            found.key,
            found.is_reversed,
            (found.source.fingerprint, found.target.fingerprint),
            asdict(point.config.method.retrieval),
            found.vector_files[0],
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

    async def rescore(self, point: Point, direction: Direction, row: Row, ledger: Ledger) -> Row:
        folder, piece, made = self._folder, ledger.owner, provenance_of(row)
        sizes = row["n_src_words"], row["n_tgt_words"]
        source, target = (
            kept_table(folder, Loaded(*side)) for side in zip(made.vectors, sizes, strict=True)
        )
        seeds = await self._known.seeds(point, direction, source, target, replace(ledger, owned={}))
        alignment = await asyncio.to_thread(read_map, folder, made, Alignment)
        found = Learned(source, target, alignment, made.map, [], seeds)
        scores, predictions = await self._score(point, direction, found, ledger)
        earlier = (await asyncio.to_thread(folder.read_piece, "timings", piece)).to_pylist()
        timings = [one for one in earlier if one["stage"] != "score"] + _timing_rows(ledger)
        # Marked as unscored first, so that an interruption cannot pair old scores with new words.
        await self._write(row | asdict(Scores()) | {"provenance": _with_gold(made, "")}, {})
        row = row | scores | {"provenance": _with_gold(made, point.gold_key(direction))}
        files = {"predictions": predictions, "timings": encode_rows("timings", piece, timings)}
        return await self._write(row, files)

    async def fail(self, point: Point, direction: Direction, error: Exception) -> Row:
        row = _identity(point, direction) | {"status": "error", "error": str(error)}
        return await self._write(row, dict.fromkeys(SCHEMAS.keys() - {"results"}))

    async def _score(
        self, point: Point, direction: Direction, found: Learned, ledger: Ledger
    ) -> tuple[Row, bytes | None]:
        if direction not in point.inputs.gold:
            return asdict(Scores()), None
        gold = await self._known.gold(point, direction)
        learned = (found.source, found.target, found.alignment, point.config.method.retrieval)
        scores, file = await ledger.unkept(
            "score", outputs.predictions_file, *learned, gold, found.seeds, ledger.owner
        )
        is_wordnets = await asyncio.to_thread(locations.is_folder, point.inputs.gold[direction])
        for doubt in _doubts(scores, is_wordnets):
            self._listener.warning(f"{ledger.owner.pair}{doubt}")
        return asdict(scores), file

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


def _doubts(scores: Scores, is_wordnets: bool) -> Iterator[str]:
    """Reasons to distrust the scores, each to follow the pair's name."""
    cause = "; its columns may be the wrong way round, or data.max_words too low"
    if not scores.n_test:
        yield f" is not scored: no gold pair has vectors{'' if is_wordnets else cause}"
    elif scores.coverage is not None and scores.coverage < LOW_COVERAGE and not is_wordnets:
        yield f": only {scores.coverage:.0%} of the gold's words have vectors{cause}"
    if scores.seed_overlap:
        yield f": {100 * scores.seed_overlap:.3g}% of the tested gold words are also seeds"


def _identity(point: Point, direction: Direction) -> Row:
    config = point.config
    row: Row = dict.fromkeys(SCHEMAS["results"].names) | point.piece(direction)._asdict()
    return row | {"method": config.method.name, "config": json.dumps(config.identity), "via": []}


def _with_gold(made: Provenance, gold: str | None) -> str:
    return msgspec.json.encode(replace(made, gold=gold)).decode()


def _timing_rows(ledger: Ledger) -> list[dict[str, Any]]:
    timings = sorted(ledger.owned.values(), key=lambda timing: timing.start)
    return [asdict(one) | {"start": datetime.fromtimestamp(one.start, UTC)} for one in timings]
