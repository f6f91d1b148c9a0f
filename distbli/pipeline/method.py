"""A method: the settings of every step. One file of conf/method holds one."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

from distbli.align.settings import Finishing, Starting
from distbli.align.stages import Stage, check_call, params_of, plug_in_digest
from distbli.core.directions import Direction
from distbli.core.errors import ConfigError, require_between
from distbli.execution.encoders import pinned
from distbli.rank.retrieval import RETRIEVALS, Retrieval
from distbli.text.text_settings import LinkSettings, PairedLsaSettings, TokenSettings


@dataclass(frozen=True)
class Method(Starting, Finishing, Retrieval):
    """The `method` keys. A stage is a built-in name, or a plug-in's `module:function`."""

    name: str = "custom"
    search: Literal["auto", "exact"] = "auto"  # exact: no shortcut, whatever the sizes
    optional_seeds: bool = False  # a direction without seeds takes the other starts
    optional_text: bool = False  # a pair takes what it has of parallel text and of vectors
    lsa: PairedLsaSettings = PairedLsaSettings()  # noqa: RUF009 (frozen)
    links: LinkSettings = LinkSettings()  # noqa: RUF009 (frozen)
    tokens: TokenSettings = TokenSettings()  # noqa: RUF009 (frozen)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between(self, 0, 100, "max_pivots")
        if self.reads_text and self.start:
            raise ConfigError("start: a method that reads text cannot stand beside other starts")
        if self.encoder and self.space == "lsa":
            raise ConfigError("encoder cannot be used with method=lsa; use parallel or mixed")
        if self.encoder and (folder := Path(self.encoder).expanduser()).is_dir():
            object.__setattr__(self, "encoder", str(folder.resolve()))  # for any working directory
        if not self.start and not self.reads_text:
            raise ConfigError("start must name at least one start")
        if self.retrieve not in RETRIEVALS and not self.has_plug_in_retrieval:
            choices = ", ".join(RETRIEVALS)
            raise ConfigError(
                f"retrieve: {self.retrieve!r} is none of {choices}, nor module:function"
            )
        for name in self.evidence:
            if ":" not in name:
                raise ConfigError(f"evidence: {name!r} is not of the form module:function")
        for key, value in self.params.items():
            if not _survives_json(value):
                raise ConfigError(
                    f"params.{key}: numbers must be finite and keys text, not {value!r}"
                )

    def part(self, kind: Any) -> Any:
        """Its settings as one of its base classes, so that a unit's key holds no others."""
        return kind(**{name: getattr(self, name) for name in kind.__match_args__})

    def plug_ins(self) -> str:
        """A fingerprint of the code of its aligning plug-ins. Any unusable stage is an error."""
        digest = plug_in_digest(self.start, self.refine, self.map)
        _ = self.ranking_digests  # now, as a file may be edited while the run goes on
        for kind, name in self._plug_in_stages:
            check_call(kind, name, self.params)
        return digest

    @cached_property
    def ranking_digests(self) -> dict[str, str]:
        """A fingerprint of the code of each ranking plug-in, by its name."""
        if not self.ranking_plug_ins:
            return {}
        from distbli.rank.plug_ins import digests  # which loads the search

        return digests(self)

    def taken_params(self) -> dict[str, Any]:
        """Those of its `params` that one of its plug-ins takes."""
        return params_of(self._plug_in_stages, self.params)

    @property
    def _plug_in_stages(self) -> list[Stage]:
        aligning = [("start", name) for name in self.start] + self.finishing_stages
        return [stage for stage in aligning if ":" in stage[1]] + self.ranking_plug_ins

    @property
    def supervised(self) -> bool:
        """Whether it starts from seeds."""
        return "seeds" in self.start

    @property
    def reads_text(self) -> bool:
        """Whether it rests on parallel text, and reads no vectors."""
        return self.space != "mapped"

    @property
    def takes_seeds(self) -> bool:
        """Whether seeds start its map, or steer its word aligner."""
        return self.supervised or self.space == "links"

    @property
    def needs_seeds(self) -> bool:
        """Whether a direction without seeds of its own is an error."""
        return self.supervised and not self.optional_seeds

    @cached_property
    def ranking(self) -> Retrieval:
        """The settings that rank, with any encoder at the revision that this run uses."""
        return replace(self.part(Retrieval), encoder=self.encoder and pinned(self.encoder))

    @property
    def allows_quick_finish(self) -> bool:
        """Whether large pairs may be finished quickly. Only the usual stages were tried so."""
        return self.search == "auto" and self._has_usual_stages and not self.letters

    @property
    def _has_usual_stages(self) -> bool:
        return self.refine == "grow" and self.map in ("reweighted", "procrustes")

    def has_hub(self, directions: Collection[Direction]) -> bool:
        """Whether a run elects a hub. That costs a search per language, so it needs more pairs."""
        languages = len(set(chain.from_iterable(directions)))
        enough = islice(directions, 2 * languages + 1)  # as every block of a large run asks
        return self.hub and len(set(map(frozenset, enough))) > languages

    def aligned_as(self, direction: Direction, seeded: bool) -> Direction:
        """The order in which a direction is aligned: alphabetical where one map serves both."""
        if seeded or self.has_plug_in_start or not self._has_usual_stages:
            return direction
        return min(direction), max(direction)


def _survives_json(value: Any) -> bool:
    """Results and keys hold parameters as JSON, where two that differ must still do so."""
    try:
        return json.loads(json.dumps(value, allow_nan=False)) == value
    except (TypeError, ValueError):
        return False
