"""What a map keeps of its last search, so that a dictionary needs neither a search nor a vector."""

from dataclasses import dataclass

import numpy as np

from distbli.core.arrays import Floats, Ints, Neighbours, Pairs
from distbli.search import csls
from distbli.search.neighbours import Found, pair_products

PLACES = 14
# A cosine is kept in 16 bits, and so is off by 0.00002 at most.
_STEPS = np.float32(np.iinfo(np.int16).max)


@dataclass(frozen=True)
class KeptLists:
    """For each word, its best targets by CSLS in order, and then its namesake.

    Both arrays are (words, `PLACES` + 1). A word without a namesake repeats its best target.
    """

    rows: np.ndarray  # in as few bytes as they need
    steps: np.ndarray  # their cosines, in 16 bits

    @classmethod
    def of(cls, best: Neighbours, namesakes: Pairs, namesake_cosines: Floats) -> "KeptLists":
        """From each word's `best` targets with their cosines, and the words of both sides."""
        rows, cosines = (np.hstack([values[:, :PLACES], values[:, :1]]) for values in best)
        rows[namesakes.source, PLACES] = namesakes.target
        cosines[namesakes.source, PLACES] = namesake_cosines
        steps = np.rint(cosines.clip(-1, 1) * _STEPS).astype(np.int16)
        return cls(rows.astype(np.min_scalar_type(rows.max())), steps)

    def best(self, words: slice | Ints) -> Neighbours:
        """The best targets of these words, with their cosines."""
        rows, steps = self.rows[words, :PLACES], self.steps[words, :PLACES]
        return Neighbours(rows.astype(np.int32), steps / _STEPS)

    def cosines(self, words: Ints, rows: Ints) -> Floats:
        """The cosine of each of these words to its target `rows`; NaN where that is not kept."""
        kept_rows, kept_cosines = self.rows[words], self.steps[words] / _STEPS
        cosines = np.full(rows.shape, np.nan, np.float32)
        # Most are asked for in their own places, and only the others have to be looked for.
        width = min(rows.shape[1], PLACES + 1)
        is_in_place = rows[:, :width] == kept_rows[:, :width]
        np.copyto(cosines[:, :width], kept_cosines[:, :width], where=is_in_place)
        others, places = np.isnan(cosines).nonzero()
        found, kept_places = (kept_rows[others] == rows[others, places, None]).nonzero()
        cosines[others[found], places[found]] = kept_cosines[others[found], kept_places]
        return cosines

    def first_choices(self, words: int) -> Ints:
        """For each of the first `words` words, its best among as many targets, or else -1."""
        rows = self.best(slice(words)).rows
        first = rows[np.arange(len(rows)), (rows < words).argmax(axis=1)]
        return np.where(first < words, first, np.int32(-1))


def keep(x: Floats, y: Floats, near: Found, namesakes: Pairs) -> tuple[KeptLists, KeptLists]:
    """The lists of both sides, from their mapped vectors and each word's `near`est by cosine."""
    best, cosines = csls.best_lists(near), pair_products(x, y, namesakes)
    return (
        KeptLists.of(best.forward, namesakes, cosines),
        KeptLists.of(best.backward, namesakes.reversed(), cosines),
    )
