"""The settings of the candidates and rank steps. Imports the standard library only."""

from dataclasses import dataclass, field
from typing import Any, Literal

MAX_RANK = 1000
RETRIEVALS = ("csls", "cosine", "dot", "dinu")


@dataclass(frozen=True)
class Retrieval:
    """How a shared space becomes ranked translations."""

    retrieve: str = "csls"  # one of RETRIEVALS, or a plug-in
    spelling: bool = False
    identity: bool = False  # a word that the target vocabulary also has translates to itself
    space: Literal["mapped", "lsa", "links"] = "mapped"  # from two tables, or from parallel text
    encoder: str | None = None  # a hub name or a folder
    evidence: tuple[str, ...] = ()  # plug-ins
    params: dict[str, Any] = field(default_factory=dict, hash=False)  # for plug-ins

    @property
    def has_plug_in_retrieval(self) -> bool:
        """Whether `retrieve` is a user's `module:function`."""
        return ":" in self.retrieve

    @property
    def ranking_plug_ins(self) -> list[tuple[str, str]]:
        """The user's functions that take part in ranking, each after the key that names it."""
        retrieval = [("retrieve", self.retrieve)] if self.has_plug_in_retrieval else []
        return retrieval + [("evidence", name) for name in self.evidence]

    @property
    def confidence_caveat(self) -> str | None:
        """What to tell whoever reads the confidence, if a plug-in has a say in the order."""
        if not (names := " and ".join(name for _, name in self.ranking_plug_ins)):
            return None
        return (
            f"the confidence is not calibrated for the order that comes from {names}: it rests on "
            "the built-in evidence alone"
        )
