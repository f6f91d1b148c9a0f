"""What a run has to do, given what its folder already holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from distbli.align.stages import own_code_digest
from distbli.core.directions import Direction
from distbli.core.errors import ConfigError
from distbli.engine.inputs import Inputs, find_inputs, stamp_if_readable
from distbli.engine.settings import Config
from distbli.store.folder import RunFolder
from distbli.store.records import fingerprint
from distbli.store.results import Row, has_dictionary, provenance_of, read_results
from distbli.store.schemas import Piece

# Raise it when a change to an algorithm alters its results: stored work is then redone.
ALGORITHMS_VERSION = 3
MAX_DIRECTIONS = 1_000_000


@dataclass(frozen=True, eq=False)
class Point:
    """One config and seed, with its files."""

    config: Config
    inputs: Inputs
    code: str  # a fingerprint of the algorithms

    def piece(self, direction: Direction) -> Piece:
        return Piece(self.config.config_id, self.config.seed, *direction)

    @cached_property
    def language_keys(self) -> dict[str, str]:
        return {name: self.inputs.language_key(name) for name in self.inputs.languages}

    def load_key(self, name: str) -> str:
        """Of the unit that reads a language. It leaves out a method's own code, so all share it."""
        return fingerprint(ALGORITHMS_VERSION, self.language_keys[name])

    @cached_property
    def _routes(self) -> str:
        """What an unaligned pair could still gain from. The hub depends on the pairs asked for."""
        pairs = sorted({tuple(sorted(direction)) for direction in self.inputs.directions})
        return fingerprint(self.language_keys, self.config.method.hub and pairs)

    def dependencies(
        self, direction: Direction, via: Iterable[str], aligned: bool
    ) -> dict[str, str]:
        """Fingerprints of all that a dictionary rests on."""
        inputs, method = self.inputs, self.config.method
        keys = {f"vectors/{name}": self.language_keys.get(name, "") for name in (*direction, *via)}
        if not aligned and (method.pivots or method.hub):
            keys["languages"] = self._routes
        if method.supervised:
            seeds = inputs.dictionary_key(inputs.seeds, direction)
            keys["seeds"] = fingerprint(seeds, inputs.seeds_are_gold(direction))
        return keys | {"code": self.code}

    def gold_key(self, direction: Direction) -> str | None:
        return self.inputs.dictionary_key(self.inputs.gold, direction)


@dataclass(frozen=True)
class Job:
    """One alignment and the directions that it serves, or new scores for a stored one."""

    point: Point
    pair: Direction
    directions: list[Direction]
    stored: Row | None = None


@dataclass
class Plan:
    folder: RunFolder
    points: list[Point]
    jobs: list[Job] = field(default_factory=list)
    done: list[Row] = field(default_factory=list)
    others: list[Row] = field(default_factory=list)  # in the folder, but not asked for this time

    @property
    def pending(self) -> int:
        return sum(len(job.directions) for job in self.jobs)


def make_plan(configs: Sequence[Config]) -> Plan:
    if len({(config.out, config.ray) for config in configs}) > 1:
        raise ConfigError("a sweep is one job in one folder: out and ray.* cannot be swept")
    folder = RunFolder(configs[0].out)
    plan = Plan(folder, _points(configs))
    stored = {Piece.of(row): row for row in _whole_results(folder)} if folder.exists() else {}
    for point in plan.points:
        missing = defaultdict(list)
        for direction in point.inputs.directions:
            row = stored.pop(point.piece(direction), None)
            if row is None or not _is_current(point, direction, row):
                src, tgt = direction if point.config.method.directed else sorted(direction)
                missing[src, tgt].append(direction)
            elif provenance_of(row).gold != point.gold_key(direction):
                plan.jobs.append(Job(point, direction, [direction], row))
            else:
                plan.done.append(row)
        plan.jobs += [Job(point, pair, directions) for pair, directions in missing.items()]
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
        code = fingerprint(ALGORITHMS_VERSION, own_code_digest(config.method))
        points.append(Point(config, find_inputs(config, stamp), code))
        if (total := total + len(points[-1].inputs.directions)) > MAX_DIRECTIONS:
            raise ConfigError(f"the sweep has more than the limit of {MAX_DIRECTIONS:,} directions")
    return points


def _whole_results(folder: RunFolder) -> Iterator[Row]:
    """The results that are no errors, and of whose files none has been deleted."""
    names = cache(lambda name: set(folder.file_names(name)))
    for row in read_results(folder):
        if row["status"] == "error":
            continue
        made, piece = provenance_of(row), Piece.of(row).file_name
        files = [("maps", f"{made.map}.npz"), *(("vectors", f"{key}.npz") for key in made.vectors)]
        if has_dictionary(row):
            files.append(("dictionaries", piece))
        if row["n_test"] is not None:
            files.append(("predictions", piece))
        if all(name in names(place) for place, name in files):
            yield row


def _is_current(point: Point, direction: Direction, row: Row) -> bool:
    if any(map(point.inputs.is_unreadable, direction)):
        return True  # doing it again could only turn a result into an error
    wanted = point.dependencies(direction, row["via"], row["status"] == "aligned")
    return provenance_of(row).inputs == wanted
