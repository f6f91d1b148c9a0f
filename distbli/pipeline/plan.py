"""What a run has to do, given what its folder already holds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from distbli.core.directions import Direction
from distbli.core.errors import ConfigError, InputError
from distbli.execution.encoders import pinned
from distbli.formats import locations
from distbli.pipeline.inputs import Inputs, find_inputs
from distbli.pipeline.run_config import Config
from distbli.pipeline.spellings import spellings_file
from distbli.pipeline.stored import ranker_keys
from distbli.pipeline.versions import ALIGNING, RANKING, is_current, unit_key
from distbli.store.data_sets import DataSets
from distbli.store.folder import RunFolder
from distbli.store.inventory import Inventory, check_files
from distbli.store.records import fingerprint
from distbli.store.results import (
    Row,
    has_dictionary,
    is_out_of_date,
    provenance_of,
    read_results,
    verdict_of,
)
from distbli.store.schemas import ENCODED, LINKS, SEEDS, TEXTS, Piece
from distbli.store.stamps import Stamps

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

    def seeded_as(self, direction: Direction) -> Direction | None:
        """The direction whose seeds this one starts from: its own, or else its reverse's.

        None without seeds. Where the method needs them, a lack of them is an error later.
        """
        if direction in self.inputs.seeds or self.config.method.needs_seeds:
            return direction
        reverse = direction[1], direction[0]
        return reverse if reverse in self.inputs.seeds else None

    def aligned_as(self, direction: Direction) -> Direction:
        """The order in which a direction is aligned."""
        return self.seeded_as(direction) or self.config.method.aligned_as(direction, seeded=False)

    def load_key(self, name: str) -> str:
        """The key of the unit that reads a language. All methods share it."""
        return unit_key("load", "read_language", name, self.inputs.vectors_key(name))

    @cached_property
    def _routes(self) -> str:
        """What an unaligned pair could still gain from. The hub depends on the pairs asked for."""
        pairs = sorted({tuple(sorted(direction)) for direction in self.inputs.directions})
        languages = {name: self.inputs.vectors_key(name) for name in self.inputs.vectors}
        return fingerprint(languages, pairs if self.config.method.hub else None)

    def dependencies(
        self, direction: Direction, via: Iterable[str], aligned: bool
    ) -> dict[str, str]:
        """Fingerprints of all that an alignment rests on, given its route and its verdict."""
        inputs, method, keys = self.inputs, self.config.method, {}
        if inputs.has_vectors(direction):
            for name in (*direction, *via):
                keys[f"vectors/{name}"] = inputs.vectors_key(name) if name in inputs.vectors else ""
        if inputs.has_text(direction):
            for name, partner in (direction, direction[::-1]):
                stamp = inputs.text_stamp(name, partner)
                keys[f"text/{name}"] = fingerprint(stamp, inputs.data.encoding)
        if not aligned and (method.pivots or method.hub):
            keys["languages"] = self._routes
        if seeded := self.seeded_as(direction):
            seeds = inputs.dictionary_key(inputs.seeds, seeded)
            keys["seeds"] = fingerprint(seeds, inputs.seeds_are_gold(seeded))
        return keys | {"code": self.plug_ins}

    @cached_property
    def encoder_key(self) -> str:
        """What tells its encoder from others: a folder's stamp, or else the name and revision."""
        model = self.config.method.encoder
        model = pinned(model) if model else ""
        return (model.startswith("/") and self.inputs.stamp(model)) or model

    @cached_property
    def ranker(self) -> dict[str, str]:
        """Fingerprints of the weights and of any encoder, by name."""
        keys = ranker_keys(self.config.method)
        if self.encoder_key:
            keys["model"] = self.encoder_key
        return keys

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
    stamps: Stamps
    data_sets: DataSets
    notices: list[str]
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
    rows = read_results(folder, skip_damaged=True) if folder.exists() else []
    stored = {Piece.of(row): row for row in rows if row["status"] != "error"}
    files = check_files(folder) if stored else {}
    plan = Plan(folder, [], Stamps(folder), DataSets(folder, rows), notices=[])
    _add_points(plan, configs)
    for point in plan.points:
        _check_seeds(point, stored)
        jobs: dict[object, Job] = {}
        for direction in point.inputs.directions:
            row = stored.pop(point.piece(direction), None)
            if row is None:
                _add_direction(jobs, point, "start", direction, row)
            elif step := _first_step(point, direction, row, files):
                _add_direction(jobs, point, step, direction, row)
            else:
                plan.done.append(row)
        plan.jobs += jobs.values()
    plan.others = list(stored.values())
    return plan


def _add_direction(
    jobs: dict[object, Job], point: Point, step: Step, direction: Direction, row: Row | None
) -> None:
    """Add a direction to its reverse's job, where one alignment serves both, or to a new job."""
    pair = point.aligned_as(direction) if step == "start" else direction
    alignment = provenance_of(row).alignment if row and step == "rank" else pair
    key = step, frozenset(pair), alignment, point.seeded_as(direction)
    job = jobs.setdefault(key, Job(point, step, pair))
    job.directions.append(direction)
    if row:
        job.finished[direction] = row


def _add_points(plan: Plan, configs: Sequence[Config]) -> None:
    """One point for each config id and seed. Configs that differ in their pairs are merged."""
    points: dict[tuple[str, int], Point] = {}
    directions = 0
    for config in configs:
        point = _point(plan, config)
        key = point.config.config_id, config.seed
        if first := points.get(key):
            if first.inputs.data != point.inputs.data:
                raise ConfigError(
                    "two points of the sweep differ in their files alone: give each a data.name"
                )
            directions -= len(first.inputs.directions)
            pairs = tuple(dict.fromkeys(first.config.pairs + config.pairs))
            point = _point(plan, replace(config, pairs=pairs))
        points[key] = point
        directions += len(point.inputs.directions)
        if directions > MAX_DIRECTIONS:
            raise ConfigError(f"the sweep has more than the limit of {MAX_DIRECTIONS:,} directions")
    plan.points = list(points.values())


def _point(plan: Plan, config: Config) -> Point:
    """A config with its files, and with the name that its data set has in the run's folder."""
    plug_ins = config.method.plug_ins()
    inputs = find_inputs(config, plan.stamps.of)
    data, files = config.data, inputs.languages
    if inputs.vectors:
        files |= {f"{name} text": source.location for name, source in inputs.texts.items()}
    wanted = data.set_name(config.method)
    if data.name or data.is_sample:
        plan.data_sets.add_as(wanted, files)
        return Point(config, inputs, plug_ins)
    is_folder = all(isinstance(given, str) for given in data.read_by(config.method))
    name = plan.data_sets.add(wanted, files, is_folder=is_folder)
    if name != wanted:
        config = replace(config, data=replace(data, name=name))
        plan.notices.append(
            f"{plan.folder.name} holds results of other data named {wanted}, so this data is named "
            f"{name} and gets results of its own; data.name={wanted} would replace the others"
        )
    return Point(config, inputs, plug_ins)


def _check_seeds(point: Point, stored: dict[Piece, Row]) -> None:
    """Refuse a folder without any seeds, unless there are results to mark as out of date."""
    inputs, seeds = point.inputs, point.config.data.seeds
    name = locations.public(seeds) if isinstance(seeds, str) else "data.seeds"
    unseeded = point.config.method.takes_seeds and seeds is not None and not inputs.seeds
    if unseeded and not any(point.piece(direction) in stored for direction in inputs.directions):
        example = "-".join(inputs.directions[0])
        raise InputError(f"{name}: holds no seeds, such as {example}.txt")


def _first_step(point: Point, direction: Direction, row: Row, files: Inventory) -> Step | None:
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
