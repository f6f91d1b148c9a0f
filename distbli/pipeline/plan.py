"""What a run has to do: its points and their jobs. `planning.py` works that out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from distbli.core.directions import Direction
from distbli.execution.encoders import pinned
from distbli.pipeline.bridges import Bridge
from distbli.pipeline.inputs import Inputs
from distbli.pipeline.run_config import Config
from distbli.pipeline.stored import ranker_keys
from distbli.pipeline.versions import unit_key
from distbli.store.data_sets import DataSets
from distbli.store.folder import RunFolder
from distbli.store.records import fingerprint
from distbli.store.results import (
    Row,
)
from distbli.store.schemas import Piece
from distbli.store.stamps import Stamps

Step = Literal["start", "rank", "score"]  # where a job can begin


@dataclass(frozen=True, eq=False)
class Point:
    """One config and seed, with its files."""

    config: Config
    inputs: Inputs
    plug_ins: str  # a fingerprint of their code

    def piece(self, direction: Direction) -> Piece:
        """Where a direction of this point is stored."""
        return Piece(self.config.config_id, self.config.seed, *direction)

    @property
    def composes(self) -> bool:
        """Whether a direction without good evidence of its own is composed from others.

        Only `mixed` does so, and only with text or seeds: with vectors alone it is `auto`.
        """
        data = self.config.data
        return self.config.method.optional_text and bool(data.text or data.seeds)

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
        asked = self.inputs.asked_with_vectors
        pairs = sorted({tuple(sorted(direction)) for direction in asked})
        languages = {name: self.inputs.vectors_key(name) for name in self.inputs.vectors}
        return fingerprint(languages, pairs if self.config.method.has_hub(asked) else None)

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

    def own_evidence(self, direction: Direction) -> dict[str, str]:
        """The `dependencies` of a composed direction. If they change, it may align by itself."""
        return self.dependencies(direction, via=(), aligned=not self.inputs.has_vectors(direction))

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


@dataclass(frozen=True, eq=False)
class Job:
    """The directions that one alignment serves, to be done from `step` on."""

    point: Point
    step: Step
    pair: Direction  # as it is aligned, or as its stored result runs
    directions: list[Direction] = field(default_factory=list)
    finished: dict[Direction, Row] = field(default_factory=dict)  # the results to be replaced
    bridges: list[Bridge] = field(default_factory=list)  # of one direction that is to be composed


class Waiting(NamedTuple):
    """A direction without good evidence of its own, whose legs are not finished yet."""

    point: Point
    direction: Direction
    via: list[str]  # the bridges that it is expected to have


@dataclass
class Plan:
    """The jobs that a run has to do, and the results that it can keep."""

    configs: Sequence[Config]
    folder: RunFolder
    points: list[Point]
    stamps: Stamps
    data_sets: DataSets
    notices: list[str]
    jobs: list[Job] = field(default_factory=list)
    waiting: list[Waiting] = field(default_factory=list)  # for the plan that follows the jobs
    done: list[Row] = field(default_factory=list)
    others: list[Row] = field(default_factory=list)  # in the folder, but not asked for this time

    @property
    def pending(self) -> int:
        """The number of directions that the jobs cover, or that wait for them."""
        return sum(len(job.directions) for job in self.jobs) + len(self.waiting)
