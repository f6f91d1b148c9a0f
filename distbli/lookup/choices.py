"""A term's translations, and which of them are wanted."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from distbli.core.errors import require_between
from distbli.core.ranking import Choice
from distbli.rank.retrieval import MAX_RANK
from distbli.store.dictionaries import SCHEMA

VOCABULARY, UNSEEN, ENCODER = "vocabulary", "unseen", "encoder"
RANKED = SCHEMA  # the rows of a look-up are those of a dictionary


class Translation(NamedTuple):
    """One translation of one term, as `Pair.translate` returns it."""

    source: str  # as it was asked for
    target: str
    rank: int  # from 1
    score: float | None  # None for an approved one, whose origin is "glossary"
    confidence: float  # the estimated chance that it is right
    origin: str  # such as "vocabulary", or "unseen" for a word beyond the aligned ones


@dataclass(frozen=True)
class Filter:
    """Which rows of a dictionary are wanted."""

    top_k: int | None = None
    max_words: int | None = None  # the most frequent source terms
    min_confidence: float | None = None
    mutual: bool = False  # each term is among the other's top_k
    no_copies: bool = False  # without the terms that translate to themselves

    def __post_init__(self) -> None:
        require_between(self, 1, MAX_RANK, "top_k")
        require_between(self, 1, 1e9, "max_words")
        require_between(self, 0, 1, "min_confidence")

    def ranks(self, written: int) -> int:
        """How many ranks are wanted of a dictionary that has so many `written`."""
        return self.top_k or (1 if self.mutual else written)


def by_source(ranked: pa.Table) -> dict[str, list[Choice]]:
    """The `RANKED` rows as each source term's choices, in their order."""
    found = defaultdict(list)
    columns = (ranked[name].to_pylist() for name in ("source", *Choice._fields))
    for source, target, score, confidence, origin in zip(*columns, strict=True):
        found[source].append(Choice(target, score, confidence, origin))
    return dict(found)
