"""The settings of the candidates and rank steps. Imports the standard library only."""

from dataclasses import dataclass
from typing import Literal

MAX_RANK = 1000


@dataclass(frozen=True)
class Retrieval:
    """How a shared space becomes ranked translations."""

    retrieve: Literal["csls", "cosine", "dot", "dinu"] = "csls"
    spelling: bool = False
    identity: bool = False  # a word that the target vocabulary also has translates to itself
    space: Literal["mapped", "lsa", "links"] = "mapped"  # from two tables, or from parallel text
    encoder: str | None = None  # a hub name or a folder
