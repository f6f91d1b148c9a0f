"""Ranked translations of some terms. A term is one word or several, in either language."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from distbli.core.arrays import Floats, Texts

NO_TARGET = ""


def repeated(text: str, shape: tuple[int, ...]) -> Texts:
    """An array that holds this one string everywhere. `np.full` would copy it for each place."""
    texts = np.empty(shape, object)
    texts.fill(text)
    return texts


class Choice(NamedTuple):
    """One translation of a term. One that a person gave has no score."""

    target: str
    score: float | None
    confidence: float
    origin: str


@dataclass(frozen=True)
class Ranking:
    """Each array is (terms, k), best first. A term with fewer than k ends in `NO_TARGET`.

    For the terms ["house", "layer mask"] and k = 2, `targets` might be
    [["haus", "gebäude"], ["ebenenmaske", ""]].
    """

    terms: Sequence[str]
    targets: Texts
    scores: Floats
    confidence: Floats  # the estimated chance that a target is right
    origins: Texts  # the evidence behind each target, such as "vocabulary" or "text"

    @classmethod
    def empty(cls, terms: Sequence[str], k: int) -> "Ranking":
        """A ranking of these terms in which every place is still empty."""
        shape = len(terms), k
        return cls(
            terms,
            targets=repeated(NO_TARGET, shape),
            scores=np.zeros(shape, np.float32),
            confidence=np.zeros(shape, np.float32),
            origins=repeated("", shape),
        )

    @property
    def filled(self) -> np.ndarray:
        """Which places hold a target, as a (terms, k) mask."""
        return self.targets != NO_TARGET

    @property
    def answered(self) -> np.ndarray:
        """Which terms have any target."""
        return self.targets[:, 0] != NO_TARGET

    def put(self, positions: Sequence[int] | np.ndarray, part: "Ranking") -> None:
        """Fill the terms at these positions with those of `part`, which may have fewer places."""
        width = part.targets.shape[1]
        self.targets[positions, width:] = NO_TARGET
        self.targets[positions, :width] = part.targets
        self.scores[positions, :width] = part.scores
        self.confidence[positions, :width] = part.confidence
        self.origins[positions, :width] = part.origins

    def entries(self, position: int) -> list[Choice]:
        """The translations of the term at this position."""
        columns = self.targets, self.scores, self.confidence, self.origins
        rows = zip(*(column[position].tolist() for column in columns), strict=True)
        return [entry for entry in map(Choice._make, rows) if entry.target != NO_TARGET]

    def set_entries(self, position: int, entries: Sequence[Choice]) -> None:
        """Replace the translations of the term at this position with as many of these as fit."""
        entries = entries[: self.targets.shape[1]]
        places = position, slice(len(entries))
        self.targets[position] = NO_TARGET
        self.targets[places] = [entry.target for entry in entries]
        self.scores[places] = [entry.score for entry in entries]
        self.confidence[places] = np.minimum.accumulate([entry.confidence for entry in entries])
        self.origins[places] = [entry.origin for entry in entries]

    def first(self, k: int) -> "Ranking":
        """The first k places of each term."""
        return Ranking(
            self.terms,
            targets=self.targets[:, :k],
            scores=self.scores[:, :k],
            confidence=self.confidence[:, :k],
            origins=self.origins[:, :k],
        )

    def take(self, positions: Sequence[int] | np.ndarray) -> "Ranking":
        """The ranking of the terms at these positions."""
        return Ranking(
            [self.terms[position] for position in positions],
            targets=self.targets[positions],
            scores=self.scores[positions],
            confidence=self.confidence[positions],
            origins=self.origins[positions],
        )
