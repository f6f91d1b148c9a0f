"""A direction's rows in every table. What is finished stays until its replacement is complete."""

import json
from dataclasses import asdict
from datetime import UTC, datetime

import msgspec

from distbli.evaluation.measures import Scores
from distbli.formats import locations
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.plan import Job
from distbli.pipeline.versions import ALIGNING, VERSIONS
from distbli.pipeline.work import Work
from distbli.rank.retrieval import Retrieval
from distbli.store.folder import RunFolder
from distbli.store.results import Row, provenance_of
from distbli.store.schemas import SCHEMAS, Files, Piece, Provenance, encode_rows


def publish(
    folder: RunFolder,
    job: Job,
    piece: Piece,
    mapped: Mapped,
    scores: Scores,
    files: Files,
    work: Work,
) -> Row:
    """Store a direction's result with its new `files`, by table, and return its row."""
    point, direction, alignment = job.point, (piece.src, piece.tgt), mapped.alignment
    method = point.config.method
    by_start = sorted(work.owned.values(), key=lambda timing: timing.start)
    timings = [asdict(one) | {"start": datetime.fromtimestamp(one.start, UTC)} for one in by_start]
    seconds = sum(timing.seconds for timing in work.used.values())
    if job.step == "start":
        files["restarts"] = encode_rows("restarts", piece, mapped.restarts or [])
        versions, inputs = {}, point.dependencies(direction, mapped.via, mapped.spaces_match)
    else:  # the steps that were not done again keep their record
        earlier = job.finished[direction]
        redone = ("check", "dictionary", "score") if job.step == "rank" else ("score",)
        inputs, seconds = provenance_of(earlier).inputs, earlier["seconds"]
        versions = {step: provenance_of(earlier).versions.get(step, 1) for step in ALIGNING}
        stored = folder.read_piece("timings", piece).drop_columns(list(Piece._fields)).to_pylist()
        timings[:0] = [one for one in stored if one["stage"] not in redone and one not in timings]
    made = Provenance(
        inputs,
        point.gold_key(direction),
        mapped.key,
        mapped.is_reversed,
        (mapped.source.fingerprint, mapped.target.fingerprint),
        asdict(method.part(Retrieval)),
        None if method.reads_text else locations.public(point.inputs.languages[piece.src]),
        {step: version for step, version in VERSIONS.items() if step != "lexicon"} | versions,
        mapped.route_agreement,
        mapped.contradiction,
        point.ranker,
        mapped.encodings.files if mapped.encodings else None,
    )
    row = _identity(job, piece) | asdict(scores)
    row |= {
        "status": "aligned" if alignment.aligned else "unaligned",
        "signal": alignment.signal,
        "agreement": alignment.agreement,
        "start": mapped.start,
        "via": list(mapped.via),
        "n_src_words": mapped.source.words,
        "n_tgt_words": mapped.target.words,
        "seconds": seconds,
        "provenance": msgspec.json.encode(made).decode(),
    }
    return _write(folder, row, files | {"timings": encode_rows("timings", piece, timings)})


def publish_error(folder: RunFolder, job: Job, piece: Piece, error: Exception) -> Row:
    """Record why a direction failed, and return its row. A finished result stays, with the mark."""
    if earlier := job.finished.get((piece.src, piece.tgt)):
        return _write(folder, earlier | {"error": f"out of date: {error}"}, {})
    return _write(folder, _identity(job, piece) | {"status": "error", "error": str(error)}, {})


def _write(folder: RunFolder, row: Row, files: Files) -> Row:
    piece = Piece.of(row)
    # A piece that is no longer wanted is emptied, not deleted, as a reader may just have listed it.
    pieces = {
        table: data or encode_rows(table, piece, [])
        for table, data in files.items()
        if data or folder.has_file(table, piece.file_name)
    }
    folder.replace_pieces(piece, pieces | {"results": encode_rows("results", piece, [row])})
    return row


def _identity(job: Job, piece: Piece) -> Row:
    config = job.point.config
    row: Row = dict.fromkeys(SCHEMAS["results"].names) | piece._asdict()
    return row | {"method": config.method.name, "config": json.dumps(config.identity), "via": []}
