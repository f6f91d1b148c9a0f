"""What a source of evidence gives the ranker."""

from collections.abc import Iterator, MutableMapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from distbli.core.arrays import Floats, Texts
from distbli.rank.weights import Weights

Columns = MutableMapping[str, Floats]  # evidence by name; each broadcasts to (terms, places)


class Tail(NamedTuple):
    """Targets that fill the lower ranks in their given order, without being weighed."""

    targets: Texts  # (terms, further places)
    falls: Floats  # how far each one's score lies below that of the candidate at `behind`
    behind: int


@dataclass(frozen=True)
class Candidates:
    """Some terms' possible translations, with the evidence on them. Arrays are (terms, places)."""

    origin: str | Texts  # what entries will name as their evidence: one for all, or one for each
    terms: Sequence[str]
    targets: Texts
    rivals: np.ndarray  # false where a place is empty, or repeats an earlier one
    scores: Floats  # the source's own, by which its first place is the best
    evidence: Columns
    weights: Sequence[Weights]  # that read this evidence. Each builds on the one before it.
    trust: float = 1.0  # a factor on the confidence, for a source that is doubted as a whole
    ceiling: Floats | None = None  # what each place's confidence may not exceed
    goes_first: np.ndarray | None = None  # a mask of places that lead whatever the evidence says
    bonus: Floats | None = None  # added to the scores by plug-ins. It changes no confidence.
    odds: Floats | None = None  # the log odds of being right, where the source has measured them
    tail: Tail | None = None


class Source(Protocol):
    """One kind of evidence on a direction, such as a map of vectors or links in parallel text."""

    @property
    def trust(self) -> float:
        """The factor on its confidence: 1, or less where its verdict is in doubt."""

    @property
    def vocabulary(self) -> Sequence[str]:
        """The source terms that belong in a dictionary, the most frequent first."""

    def spelling_of(self, term: str) -> str | None:
        """A normalised source term as this source writes it; None if it does not hold the term."""

    def candidates(self, terms: Sequence[str], k: int) -> Iterator[Candidates]:
        """Enough candidates for k ranks, in blocks. Terms that it cannot answer are left out."""

    def reversed(self) -> "Source":
        """The same evidence, from the target language to the source language."""
