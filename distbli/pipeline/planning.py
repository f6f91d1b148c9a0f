"""From the configs of a sweep, and what their folder already holds, to a plan."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from distbli.core.directions import Direction
from distbli.core.errors import ConfigError, InputError
from distbli.core.messages import listed
from distbli.evaluation.aggregates import grouped
from distbli.formats import locations
from distbli.pipeline.bridges import Bridge, LegFinder, Legs, is_composed, is_leg
from distbli.pipeline.inputs import find_inputs
from distbli.pipeline.plan import Job, Plan, Point, Step, Waiting
from distbli.pipeline.run_config import Config
from distbli.pipeline.staleness import composing_step, first_step, still_fails
from distbli.store.data_sets import DataSets
from distbli.store.folder import RunFolder
from distbli.store.inventory import Inventory, check_files
from distbli.store.results import (
    Row,
    provenance_of,
    read_results,
)
from distbli.store.schemas import Piece
from distbli.store.stamps import Stamps

MAX_DIRECTIONS = 1_000_000


def make_plan(configs: Sequence[Config], fresh: Mapping[Piece, Row] | None = None) -> Plan:
    """Compare the points of a sweep with what their folder holds. Nothing is written.

    The `fresh` results are those that this command has just written: they are not aligned again.
    """
    if len({(config.out, config.ray) for config in configs}) > 1:
        raise ConfigError("a sweep is one job in one folder: out and ray.* cannot be swept")
    folder = RunFolder(configs[0].out)
    rows = read_results(folder, skip_damaged=True) if folder.exists() else []
    stored = {Piece.of(row): row for row in rows if row["status"] != "error"}
    files = check_files(folder) if stored else {}
    plan = Plan(configs, folder, [], Stamps(folder), DataSets(folder, rows), notices=[])
    _add_points(plan, configs)
    by_point = grouped(stored.values(), lambda row: (row["config_id"], row["seed"]))
    for at, point in enumerate(plan.points):
        _check_seeds(point, stored)
        own_rows = by_point.get((point.config.config_id, point.config.seed), [])
        planner = _Planner(plan, point, own_rows, fresh or {}, files)
        plan.points[at] = planner.point
        planner.add_directions()
    asked = {point.piece(each) for point in plan.points for each in point.inputs.directions}
    plan.others = [row for piece, row in stored.items() if piece not in asked]
    return plan


class _Planner:
    """Adds one point's directions to a plan. Its `point` also has the legs that those need."""

    def __init__(
        self,
        plan: Plan,
        point: Point,
        rows: list[Row],
        fresh: Mapping[Piece, Row],
        files: Inventory,
    ) -> None:
        self.point, self._plan, self._fresh, self._files = point, plan, fresh, files
        self._rows = {(row["src"], row["tgt"]): row for row in rows}
        self._jobs: dict[object, Job] = {}
        self._expected_bridges: dict[Direction, list[str]] = {}
        if lacking := list(filter(self._lacks_evidence, point.inputs.directions)):
            self._add_legs(lacking)

    def add_directions(self) -> None:
        """Make each direction part of a job, or list it as waiting or as done."""
        lacking = []
        for direction in self.point.inputs.directions:
            if step := self._own_step(direction):
                _add_direction(self._jobs, self.point, step, direction, self._rows.get(direction))
            elif self._lacks_evidence(direction):
                lacking.append(direction)
            else:
                self._keep(direction)
        unfinished = {name for job in self._jobs.values() for name in job.pair}
        legs = Legs(self._rows.values())
        for direction in lacking:
            via = self._expected_bridges.get(direction)
            if via and unfinished & set(direction):
                self._plan.waiting.append(Waiting(self.point, direction, via))
            else:
                self._compose(direction, legs.bridges(direction))
        self._plan.jobs += self._jobs.values()

    def _lacks_evidence(self, direction: Direction) -> bool:
        """Whether it is to be composed, as it has no evidence of its own or that has failed."""
        if not self.point.composes:
            return False
        row = self._rows.get(direction)
        has_failed = row is not None and (row["status"] == "unaligned" or is_composed(row))
        return has_failed or not self.point.inputs.has_evidence(direction)

    def _add_legs(self, lacking: list[Direction]) -> None:
        """Stored legs are added too, so that they are brought up to date with their files."""
        point, asked = self.point, set(self.point.inputs.directions)
        at_hand = {pair for pair in asked | self._rows.keys() if not self._lacks_evidence(pair)}
        at_hand |= {(row["src"], row["tgt"]) for row in self._rows.values() if is_leg(row)}
        finder = LegFinder(point.inputs, at_hand, failed=lacking)
        legs: dict[frozenset[str], Direction] = {}
        for direction in lacking:
            self._expected_bridges[direction] = finder.languages(direction)
            for language in self._expected_bridges[direction]:
                for leg in finder.legs(direction, language):
                    legs.setdefault(frozenset(leg), leg)
        added = [
            leg for leg in legs.values() if leg not in asked and point.inputs.has_evidence(leg)
        ]
        if new := ["-".join(leg) for leg in added if leg not in self._rows]:
            self._plan.notices.append(f"also running {listed(new)}, to compose other pairs from")
        if added:
            self.point = replace(point, inputs=find_inputs(point.config, point.inputs.stamp, added))

    def _own_step(self, direction: Direction) -> Step | None:
        """The first step that is left to do with the direction's own evidence, if any is."""
        point, row = self.point, self._rows.get(direction)
        if point.piece(direction) in self._fresh:
            return None
        if point.composes and not point.inputs.has_evidence(direction):
            return None
        if row is None:
            return "start"
        if is_composed(row):
            return None if point.composes and still_fails(point, direction, row) else "start"
        return first_step(point, direction, row, self._files)

    def _compose(self, direction: Direction, bridges: list[Bridge]) -> None:
        point, row = self.point, self._rows.get(direction)
        fresh = self._fresh.get(point.piece(direction))
        step: Step | None = "start"  # without bridges, this ends in the error or the verdict
        if fresh and (fresh["error"] or is_composed(fresh)):
            step = None
        elif bridges and row and is_composed(row):
            step = composing_step(point, direction, row, bridges, self._files)
        elif not bridges and row and not is_composed(row) and point.inputs.has_evidence(direction):
            step = None
        if step:
            finished = {direction: row} if row else {}
            pair = direction if bridges else point.aligned_as(direction)
            self._plan.jobs.append(Job(point, step, pair, [direction], finished, bridges))
        else:
            self._keep(direction)

    def _keep(self, direction: Direction) -> None:
        fresh = self._fresh.get(self.point.piece(direction))
        self._plan.done.append(fresh or self._rows[direction])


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
