"""What is learned about a pair: how each side's words get into the shared space."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from distbli.align.kept_lists import KeptLists
from distbli.align.settings import Finishing, Scaling
from distbli.core.arrays import Cells, Floats, Ints, Neighbours, make_unit, unit
from distbli.core.language import Language
from distbli.search import csls

_MAX_LETTERS = 100  # of each language; CJK would add thousands of dimensions


@dataclass(frozen=True)
class Preparation:
    """What is done to a vector before it is mapped."""

    scaling: Scaling
    centre: Floats
    alphabet: str = ""
    letter_weight: float = 0.0

    @classmethod
    def of(cls, language: Language, other: Language, settings: Finishing) -> "Preparation":
        """The preparation that the settings ask for `language`, when it is paired with `other`."""
        letters: set[str] = set()
        if settings.letters:
            for side in (language, other):
                commonest = Counter("".join(side.words)).most_common(_MAX_LETTERS)
                letters.update(letter for letter, _ in commonest)
        return cls(
            settings.scaling, language.centre, "".join(sorted(letters)), settings.letter_weight
        )

    def apply(self, words: Sequence[str], vectors: Floats) -> Floats:
        """The words' vectors scaled, and with their letter counts appended where those are used."""
        if self.scaling != "none":
            vectors = unit(vectors)
            vectors -= self.centre
        if self.scaling == "normalise":
            vectors = make_unit(vectors)
        if not self.alphabet:
            return vectors
        counts = np.array([[w.count(c) for c in self.alphabet] for w in words], np.float32)
        counts = counts.reshape(len(words), len(self.alphabet))  # also without any word
        return unit(np.hstack([vectors, self.letter_weight * counts]))


class Projection(msgspec.Struct, frozen=True, omit_defaults=True):
    """One language's side of an alignment."""

    preparation: Preparation
    matrix: Floats | None  # None where the vectors need no map
    hubness: Floats  # each word's mean cosine to its ten nearest words of the other language
    closest: Floats  # its cosine to the nearest of them
    cells: Cells | None = None  # where its vocabulary is large, and searched through an index
    lists: KeptLists | None = None  # where a quick finish has searched all its words

    @classmethod
    def unmeasured(cls, preparation: Preparation, matrix: Floats | None) -> "Projection":
        """A side whose words have not been searched for yet."""
        return cls(preparation, matrix, np.empty(0, np.float32), np.empty(0, np.float32))

    def measured(self, near: Neighbours, lists: KeptLists | None = None) -> "Projection":
        """The same side, given each word's nearest of the other language with their cosines."""
        hubness, closest = csls.hubness(near), near.scores[:, 0].copy()
        return msgspec.structs.replace(self, hubness=hubness, closest=closest, lists=lists)

    def apply(self, words: Sequence[str], vectors: Floats) -> Floats:
        """The words' vectors in the shared space, not yet of length 1."""
        prepared = self.preparation.apply(words, vectors)
        return prepared if self.matrix is None else prepared @ self.matrix

    def top(self, language: Language, count: int | None) -> Floats:
        """The unit vectors in the shared space of a language's first `count` words, or of all."""
        return unit(self.apply(language.words[:count], language.vectors[:count]))

    def best_targets(self, words: slice | Ints, other: "Projection") -> Neighbours:
        """The kept `lists` of these words, with their CSLS."""
        assert self.lists
        rows, cosines = self.lists.best(words)
        return Neighbours(rows, csls.score(cosines, self.hubness[words, None], other.hubness[rows]))


@dataclass(frozen=True)
class Alignment:
    """How both languages get into their shared space, and what was measured of that."""

    source: Projection
    target: Projection
    signal: float
    agreement: float | None  # of its own first choices with the pairs behind the signal

    def reversed(self) -> "Alignment":
        """The same alignment from target to source."""
        return replace(self, source=self.target, target=self.source)
