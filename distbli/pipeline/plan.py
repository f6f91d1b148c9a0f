"""What a run has to do, given what its folder already holds."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Literal

from distbli.align.settings import BORDERLINE_SIGNAL
from distbli.core.directions import Direction
from distbli.core.errors import ConfigError, InputError
from distbli.formats import locations
from distbli.pipeline.inputs import Inputs, find_inputs, stamp_if_readable
from distbli.pipeline.run_config import Config
from distbli.pipeline.stored import ranker_keys
from distbli.pipeline.versions import ALIGNING, RANKING, VERSIONS, is_current
from distbli.store.folder import RunFolder
from distbli.store.inventory import check_files
from distbli.store.records import fingerprint
from distbli.store.results import Row, has_dictionary, provenance_of, read_results
from distbli.store.schemas import BY_LANGUAGE, ENCODED, Piece

Step = Literal["start", "rank", "score"]  # where a job can begin
MAX_DIRECTIONS = 1_000_000


@dataclass(frozen=True, eq=False)
class Point:
    """One config and seed, with its files."""

    config: Config
    inputs: Inputs
    plug_ins: str  # a fingerprint of their code

    def piece(self, direction: Direction) -> Piece:
        """Where a direction of this point is stored."""
        return Piece(self.config.config_id, self.config.seed, *direction)

    def is_seeded(self, direction: Direction) -> bool:
        """Whether a direction starts from seeds, and so ends in an error if it has none."""
        method = self.config.method
        return method.supervised and (direction in self.inputs.seeds or not method.optional_seeds)

    def aligned_as(self, direction: Direction) -> Direction:
        """The order in which a direction is aligned."""
        return self.config.method.aligned_as(direction, self.is_seeded(direction))

    @cached_property
    def language_keys(self) -> dict[str, str]:
        """For each language, a fingerprint of its files and of how they are read."""
        return {name: self.inputs.language_key(name) for name in self.inputs.languages}

    def load_key(self, name: str) -> str:
        """The key of the unit that reads a language. All methods share it."""
        own = [name] if self.is_read_anew(name) else []
        return fingerprint("load", VERSIONS["load"], self.language_keys[name], *own)

    @cached_property
    def is_read_anew(self) -> Callable[[str], bool]:
        """Tells of a language whether release 0.1.0 took other words from its files."""
        return cache(self.inputs.is_read_anew)

    def is_read_as_before(self, direction: Direction, via: Iterable[str]) -> bool:
        """Whether a result of release 0.1.0 rests on the words that its files give today."""
        inputs = self.inputs
        if any(self.is_read_anew(name) for name in (*direction, *via) if name in inputs.languages):
            return False
        with suppress(InputError):
            if self.is_seeded(direction) and direction in inputs.seeds:
                return inputs.read_pairs(inputs.seeds[direction], direction).is_plain
        return True

    @cached_property
    def _routes(self) -> str:
        """What an unaligned pair could still gain from. The hub depends on the pairs asked for."""
        pairs = sorted({tuple(sorted(direction)) for direction in self.inputs.directions})
        return fingerprint(self.language_keys, self.config.method.hub and pairs)

    def dependencies(
        self, direction: Direction, via: Iterable[str], aligned: bool
    ) -> dict[str, str]:
        """Fingerprints of all that an alignment rests on, given its route and its verdict."""
        inputs, method = self.inputs, self.config.method
        keys = {f"vectors/{name}": self.language_keys.get(name, "") for name in (*direction, *via)}
        for name, partner in (direction, direction[::-1]) if method.reads_text else ():
            keys[f"vectors/{name}"] = inputs.language_key(name, partner)
        if not aligned and (method.pivots or method.hub):
            keys["languages"] = self._routes
        if self.is_seeded(direction):
            seeds = inputs.dictionary_key(inputs.seeds, direction)
            keys["seeds"] = fingerprint(seeds, inputs.seeds_are_gold(direction))
        return keys | {"code": self.plug_ins, BY_LANGUAGE: "1"}

    @cached_property
    def encoder_key(self) -> str:
        """What tells its encoder from others: a folder's stamp, or else the name."""
        model = self.config.method.encoder or ""
        return (model.startswith("/") and self.inputs.stamp(model)) or model

    @cached_property
    def ranker(self) -> dict[str, str]:
        """Fingerprints of the weights and of any encoder, by name."""
        return ranker_keys(self.config.method) | (
            {"model": self.encoder_key} if self.encoder_key else {}
        )

    def gold_key(self, direction: Direction) -> str | None:
        """A fingerprint of a direction's gold file; None without one."""
        return self.inputs.dictionary_key(self.inputs.gold, direction)


@dataclass(frozen=True)
class Job:
    """The directions that one alignment serves, to be done from `step` on."""

    point: Point
    step: Step
    pair: Direction  # as it is aligned, or as its stored result runs
    directions: list[Direction] = field(default_factory=list)
    finished: dict[Direction, Row] = field(default_factory=dict)  # the results to be replaced


@dataclass
class Plan:
    """The jobs that a run has to do, and the results that it can keep."""

    folder: RunFolder
    points: list[Point]
    jobs: list[Job] = field(default_factory=list)
    done: list[Row] = field(default_factory=list)
    others: list[Row] = field(default_factory=list)  # in the folder, but not asked for this time

    @property
    def pending(self) -> int:
        """The number of directions that the jobs cover."""
        return sum(len(job.directions) for job in self.jobs)


def make_plan(configs: Sequence[Config]) -> Plan:
    """Compare the points of a sweep with what their folder holds. Nothing is written."""
    if len({(config.out, config.ray) for config in configs}) > 1:
        raise ConfigError("a sweep is one job in one folder: out and ray.* cannot be swept")
    folder = RunFolder(configs[0].out)
    plan = Plan(folder, _points(configs))
    rows, files = (read_results(folder, True), check_files(folder)) if folder.exists() else ([], {})
    stored = {Piece.of(row): row for row in rows if row["status"] != "error"}
    for point in plan.points:
        _check_seeds(point, stored)
        jobs: dict[object, Job] = {}
        for direction in point.inputs.directions:
            row = stored.pop(point.piece(direction), None)
            step = _first_step(point, direction, row, files) if row else "start"
            if step is None:
                plan.done += filter(None, [row])
                continue
            pair = point.aligned_as(direction) if step == "start" else direction
            same = provenance_of(row).map if row and step == "rank" else pair
            key = step, frozenset(pair), same, point.is_seeded(direction)
            job = jobs.setdefault(key, Job(point, step, pair))
            job.directions.append(direction)
            job.finished.update({direction: row} if row else {})
        plan.jobs += jobs.values()
    plan.others = list(stored.values())
    return plan


def _points(configs: Sequence[Config]) -> list[Point]:
    stamp = cache(stamp_if_readable)
    merged: dict[tuple[str, int], Config] = {}
    for config in configs:
        first = merged.setdefault((config.config_id, config.seed), config)
        if first.data != config.data:
            raise ConfigError(
                "two points of the sweep differ in their files alone: give each a data.name"
            )
        pairs = tuple(dict.fromkeys(first.pairs + config.pairs))
        if pairs != first.pairs:
            merged[config.config_id, config.seed] = replace(first, pairs=pairs)
    points, total = [], 0
    for config in merged.values():
        plug_ins = config.method.plug_ins()
        points.append(Point(config, find_inputs(config, stamp), plug_ins))
        if (total := total + len(points[-1].inputs.directions)) > MAX_DIRECTIONS:
            raise ConfigError(f"the sweep has more than the limit of {MAX_DIRECTIONS:,} directions")
    return points


def _check_seeds(point: Point, stored: dict[Piece, Row]) -> None:
    """Refuse a folder without any seeds, unless there are results to mark as out of date."""
    inputs, seeds = point.inputs, point.config.data.seeds
    name = locations.public(seeds) if isinstance(seeds, str) else "data.seeds"
    unseeded = point.config.method.supervised and not inputs.seeds
    if unseeded and not any(point.piece(direction) in stored for direction in inputs.directions):
        example = "-".join(inputs.directions[0])
        raise InputError(f"{name}: holds no seeds, such as {example}.txt")


def _first_step(
    point: Point, direction: Direction, row: Row, whole: dict[tuple[str, str], bool]
) -> Step | None:
    """The first step of a finished result that is stale, or whose file is missing or cut short."""
    made, name = provenance_of(row), Piece.of(row).file_name
    learned = [("maps", f"{made.map}.npz"), *(("vectors", f"{key}.npz") for key in made.vectors)]
    records = [whole.get((table, name), True) for table in ("restarts", "timings")]
    if not all(map(whole.get, learned)) or not all(records):
        return "start"
    spaces_match = row["status"] == "aligned" or made.contradiction is not None
    is_judged = is_current(made.versions, "verdict")
    may_pass = point.config.method.has_second_try and row["signal"] >= BORDERLINE_SIGNAL
    # With an unreadable language, aligning again could only fail.
    if point.inputs.can_open(direction) and (
        {BY_LANGUAGE: "1"} | made.inputs != point.dependencies(direction, row["via"], spaces_match)
        or not (made.is_by_language or point.is_read_as_before(direction, row["via"]))
        or (may_pass and not spaces_match and not is_judged)
        or not is_current(made.versions, *ALIGNING)
        or made.reversed != (point.aligned_as(direction) != direction)
    ):
        return "start"
    is_ranked = whole.get(("dictionaries", name), not has_dictionary(row))
    if files := made.encoded:
        keys = *files.source, *files.target, files.alignment
        is_ranked &= all(whole.get((ENCODED, f"{key}.npz")) for key in keys)
    is_same = made.ranker == point.ranker and is_current(made.versions, *RANKING)
    if not is_ranked or not is_judged or not is_same:
        return "rank"
    is_scored = whole.get(("predictions", name), row["n_test"] is None) and row["error"] is None
    is_same = made.gold == point.gold_key(direction) and is_current(made.versions, "score")
    return None if is_scored and is_same else "score"
