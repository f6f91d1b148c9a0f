"""From which step a stored result has to be made again, if from any."""

from distbli.core.directions import Direction
from distbli.pipeline.bridges import Bridge, composition_of
from distbli.pipeline.plan import Point, Step
from distbli.pipeline.spellings import spellings_file
from distbli.pipeline.versions import ALIGNING, RANKING, is_current
from distbli.store.inventory import Inventory
from distbli.store.results import (
    Row,
    has_dictionary,
    is_out_of_date,
    provenance_of,
    verdict_of,
)
from distbli.store.schemas import ENCODED, LINKS, SEEDS, TEXTS, Piece


def first_step(point: Point, direction: Direction, row: Row, files: Inventory) -> Step | None:
    """The first step of a finished result that is stale or has lost a file, if any is."""
    if not _has_alignment_files(row, files):
        return "start"
    # With a language that cannot be read, aligning again could only fail.
    if point.inputs.can_open(direction) and not _is_alignment_current(point, direction, row, files):
        return "start"
    if not _is_ranking_current(point, row, files):
        return "rank"
    if not _is_score_current(point, direction, row, files):
        return "score"
    return None


def still_fails(point: Point, direction: Direction, row: Row) -> bool:
    """Whether a composed result's own evidence is as it was when it failed to align."""
    made = provenance_of(row)
    is_same = is_current(made.versions, *ALIGNING) and made.inputs == point.own_evidence(direction)
    return is_same or not point.inputs.can_open(direction)


def composing_step(
    point: Point, direction: Direction, row: Row, bridges: list[Bridge], files: Inventory
) -> Step | None:
    """Like `first_step`, for a composed result that would have these bridges now."""
    made = provenance_of(row)
    is_as_composed = (
        made.composition is not None
        and made.composition.key == composition_of(direction, bridges).key
        and made.inputs == point.own_evidence(direction)
    )
    has_files = _has_alignment_files(row, files)
    if not (is_as_composed and has_files and _is_ranking_current(point, row, files)):
        return "start"
    return None if _is_score_current(point, direction, row, files) else "score"


def _has_alignment_files(row: Row, files: Inventory) -> bool:
    """Whether the files of its sources are whole, and the records of its tries not damaged."""
    made, name = provenance_of(row), Piece.of(row).file_name
    keys = {"maps": [made.map], "vectors": made.vectors, LINKS: [made.links], TEXTS: made.texts}
    keys[SEEDS] = [made.seeds]
    needed = [(folder, f"{key}.npz") for folder in keys for key in keys[folder] if key]
    is_damaged = any(files.get((table, name)) is False for table in ("restarts", "timings"))
    return all(files.get(file) for file in needed) and not is_damaged


def _is_alignment_current(point: Point, direction: Direction, row: Row, files: Inventory) -> bool:
    made = provenance_of(row)
    spaces_match = verdict_of(row).spaces_match
    is_lsa = point.config.method.space == "lsa"  # whose tables have no capitals
    spelt = made.texts if is_lsa else made.vectors + made.texts
    return (
        is_current(made.versions, *ALIGNING)
        and made.inputs == point.dependencies(direction, row["via"], spaces_match)
        and made.reversed == (point.aligned_as(direction) != direction)
        and all(files.get(spellings_file(key)) for key in spelt)
    )


def _is_ranking_current(point: Point, row: Row, files: Inventory) -> bool:
    made = provenance_of(row)
    needed = [("dictionaries", Piece.of(row).file_name)] if has_dictionary(row) else []
    if encoded := made.encoded:
        keys = *encoded.source, *encoded.target, encoded.alignment
        needed += [(ENCODED, f"{key}.npz") for key in keys]
    return (
        is_current(made.versions, *RANKING)
        and made.ranker == point.ranker
        and all(files.get(file) for file in needed)
    )


def _is_score_current(point: Point, direction: Direction, row: Row, files: Inventory) -> bool:
    made, name = provenance_of(row), Piece.of(row).file_name
    gold = point.gold_key(direction)
    return (
        is_current(made.versions, "score")
        and (gold is None or gold == made.gold)  # scores outlive a run without gold
        and files.get(("predictions", name), row["n_test"] is None)
        and files.get(("results", name), True)
        and not is_out_of_date(row)
    )
