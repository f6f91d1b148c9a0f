"""A direction's rows in every table. What is finished stays until its replacement is complete."""

import json
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import msgspec

from distbli.evaluation.measures import Scores
from distbli.formats import locations
from distbli.pipeline.plan import Job
from distbli.pipeline.sources import Sources
from distbli.pipeline.versions import ALIGNING, RANKING, VERSIONS
from distbli.pipeline.work import Spent, Work
from distbli.store.folder import RunFolder
from distbli.store.journal import Published, Sizes
from distbli.store.results import Row, provenance_of
from distbli.store.schemas import SCHEMAS, Files, Piece, Provenance, encode_rows


@dataclass(frozen=True)
class Draft:
    """All of a direction's result but its dictionary and its times. It is small, and pickles."""

    row: Row
    predictions: bytes | None
    restarts: list[Row] | None  # None where the alignment, and so its record, stays
    scoring: Spent
    redone: tuple[str, ...] = ()  # the stages whose stored times are then dropped


def draft(
    job: Job, piece: Piece, sources: Sources, scores: Scores, predictions: bytes | None, work: Work
) -> Draft:
    """A direction's result so far. `work` is that of its scoring."""
    row, outcome = _identity(job, piece) | asdict(scores), sources.outcome
    row |= {
        "status": outcome.verdict.status,
        "reason": outcome.verdict.reason,
        "failed_check": outcome.verdict.failed_check,
        "signal": outcome.signal,
        "agreement": outcome.agreement,
        "way": outcome.way,
        "start": outcome.start,
        "via": list(outcome.via),
        "n_src_words": outcome.source_words,
        "n_tgt_words": outcome.target_words,
        "provenance": msgspec.json.encode(_provenance(job, piece, sources, scores)).decode(),
    }
    if job.step == "start":
        return Draft(row, predictions, restarts=outcome.restarts, scoring=work.spent())
    row["seconds"] = job.finished[piece.src, piece.tgt]["seconds"]
    redone = ("dictionary", "score") if job.step == "rank" else ("score",)
    return Draft(row, predictions, restarts=None, scoring=work.spent(), redone=redone)


def _provenance(job: Job, piece: Piece, sources: Sources, scores: Scores) -> Provenance:
    point, direction = job.point, (piece.src, piece.tgt)
    outcome, mapped, linked = sources.outcome, sources.map, sources.text
    versions = {step: VERSIONS[step] for step in (*ALIGNING, *RANKING, "score")}
    if sources.bridges:
        inputs = point.own_evidence(direction)
    elif job.step == "start":
        inputs = point.dependencies(direction, outcome.via, outcome.verdict.spaces_match)
    else:  # the alignment was not made again, and keeps its record
        earlier = provenance_of(job.finished[direction])
        inputs = earlier.inputs
        versions |= {step: earlier.versions[step] for step in ALIGNING}
    gold = point.gold_key(direction)
    if gold is None and scores.n_test is not None and direction in job.finished:
        gold = provenance_of(job.finished[direction]).gold  # it was scored on the stored gold
    source_file = point.inputs.vectors.get(piece.src)
    return Provenance(
        inputs=inputs,
        gold=gold,
        reversed=sources.is_reversed,
        map=mapped.key if mapped else None,
        vectors=(mapped.source.fingerprint, mapped.target.fingerprint) if mapped else (),
        links=linked.links.fingerprint if linked else None,
        texts=(linked.source.fingerprint, linked.target.fingerprint) if linked else (),
        seeds=sources.seeds.fingerprint if sources.seeds else None,
        trust=sources.trust,
        source_file=locations.public(source_file) if source_file and mapped else None,
        versions=versions,
        ranker=point.ranker,
        encoded=sources.encodings.files if sources.encodings else None,
        composition=sources.bridges.composition if sources.bridges else None,
    )


def publish(folder: RunFolder, drafts: list[Draft], spent: Spent, ranked: list[Files]) -> Published:
    """Store each draft with its `ranked` files, on any machine. `spent` is what they share."""
    published = Published()
    for result, ranked_files in zip(drafts, ranked, strict=True):
        row, piece = result.row, Piece.of(result.row)
        files = ranked_files | {"predictions": result.predictions}
        if result.restarts is not None:
            files["restarts"] = encode_rows("restarts", piece, result.restarts)
            row = row | {"seconds": spent.seconds + result.scoring.seconds}
        files["timings"] = encode_rows("timings", piece, _timings(folder, result, spent))
        published.sizes.update(_write(folder, row, files))
        published.rows.append(row)
    return published


def _timings(folder: RunFolder, result: Draft, spent: Spent) -> list[Row]:
    """A direction's rows of `timings/`: its new units, after those of the steps that stay."""
    piece = Piece.of(result.row)
    shared = spent.owned if piece == spent.owner else []
    new = [
        asdict(timing) | {"start": datetime.fromtimestamp(timing.start, UTC)}
        for timing in sorted([*shared, *result.scoring.owned], key=lambda timing: timing.start)
    ]
    if result.restarts is not None:
        return new
    stored = folder.read_piece("timings", piece).drop_columns(list(Piece._fields)).to_pylist()
    return [row for row in stored if row["stage"] not in result.redone and row not in new] + new


def publish_error(folder: RunFolder, job: Job, piece: Piece, error: Exception) -> Published:
    """Record why a direction failed. A finished result stays, with the mark."""
    if earlier := job.finished.get((piece.src, piece.tgt)):
        row = earlier | {"error": f"out of date: {error}"}
    else:
        row = _identity(job, piece) | {"status": "error", "error": str(error)}
    return Published([row], _write(folder, row, {}))


def _write(folder: RunFolder, row: Row, files: Files) -> Sizes:
    piece = Piece.of(row)
    # A piece that is no longer wanted is emptied, not deleted, as a reader may just have listed it.
    pieces = {
        table: data or encode_rows(table, piece, [])
        for table, data in files.items()
        if data or folder.has_file(table, piece.file_name)
    }
    pieces["results"] = encode_rows("results", piece, [row])
    folder.replace_pieces(piece, pieces)
    return {(table, piece.file_name): len(data) for table, data in pieces.items()}


def _identity(job: Job, piece: Piece) -> Row:
    config = job.point.config
    row: Row = dict.fromkeys(SCHEMAS["results"].names) | piece._asdict()
    return row | {"method": config.method.name, "config": json.dumps(config.identity), "via": []}
