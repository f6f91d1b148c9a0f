"""A direction's rows in every table. What is finished stays until its replacement is complete."""

import json
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from distbli.evaluation.measures import Scores
from distbli.formats import locations
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.plan import Job
from distbli.pipeline.versions import ALIGNING, VERSIONS
from distbli.pipeline.work import Spent, Work
from distbli.rank.retrieval import Retrieval
from distbli.store.folder import RunFolder
from distbli.store.inventory import Sizes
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


class Published(NamedTuple):
    """The stored rows of some directions, and the files that were written."""

    rows: list[Row]
    sizes: Sizes


def draft(
    job: Job, piece: Piece, mapped: Mapped, scores: Scores, predictions: bytes | None, work: Work
) -> Draft:
    """A direction's result so far. `work` is that of its scoring."""
    point, direction, alignment = job.point, (piece.src, piece.tgt), mapped.alignment
    method = point.config.method
    restarts, seconds = None, None
    redone: tuple[str, ...] = ()
    if job.step == "start":
        restarts = mapped.restarts or []
        versions, inputs = {}, point.dependencies(direction, mapped.via, mapped.spaces_match)
    else:  # the steps that were not done again keep their record
        earlier = job.finished[direction]
        redone = ("check", "dictionary", "score") if job.step == "rank" else ("score",)
        inputs, seconds = provenance_of(earlier).inputs, earlier["seconds"]
        versions = {step: provenance_of(earlier).versions.get(step, 1) for step in ALIGNING}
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
    return Draft(row, predictions, restarts, work.spent(), redone)


def publish(folder: RunFolder, drafts: list[Draft], spent: Spent, ranked: list[Files]) -> Published:
    """Store each draft with its `ranked` files, on any machine. `spent` is what they share."""
    published = Published([], {})
    for one, files in zip(drafts, ranked, strict=True):
        row, piece = one.row, Piece.of(one.row)
        owned = [*(spent.owned if piece == spent.owner else ()), *one.scoring.owned]
        timings = [
            asdict(timing) | {"start": datetime.fromtimestamp(timing.start, UTC)}
            for timing in sorted(owned, key=lambda timing: timing.start)
        ]
        files = files | {"predictions": one.predictions}
        if one.restarts is not None:
            files["restarts"] = encode_rows("restarts", piece, one.restarts)
            row = row | {"seconds": spent.seconds + one.scoring.seconds}
        else:
            table = folder.read_piece("timings", piece).drop_columns(list(Piece._fields))
            stored = table.to_pylist()
            timings[:0] = [t for t in stored if t["stage"] not in one.redone and t not in timings]
        files["timings"] = encode_rows("timings", piece, timings)
        published.sizes.update(_write(folder, row, files))
        published.rows.append(row)
    return published


def publish_error(folder: RunFolder, job: Job, piece: Piece, error: Exception) -> Row:
    """Record why a direction failed, and return its row. A finished result stays, with the mark."""
    if earlier := job.finished.get((piece.src, piece.tgt)):
        row = earlier | {"error": f"out of date: {error}"}
    else:
        row = _identity(job, piece) | {"status": "error", "error": str(error)}
    _write(folder, row, {})
    return row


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
