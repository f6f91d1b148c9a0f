"""Cross-domain similarity local scaling (Conneau et al. 2018), for two tables in one space.

CSLS(i, j) = 2·cos(i, j) − hubness(i) − hubness(j), where a word's hubness is its mean cosine to
its ten nearest words of the other language.
"""

import numpy as np

from distbli.core.arrays import Floats, Neighbours, Pairs, unit
from distbli.search.neighbours import Found, nearest, rescored

NEIGHBOURS = 10
_SHORTLISTED = 16
_LEADING_SHARE = 0.9


def hubness(by_cosine: Neighbours) -> Floats:
    """Each word's hubness, given its nearest words with their cosines."""
    return by_cosine.scores[:, :NEIGHBOURS].mean(axis=1)


def score(cosines: Floats, own_hubness: Floats, other_hubness: Floats) -> Floats:
    """The CSLS of pairs of words, from three arrays that broadcast."""
    return 2 * cosines - own_hubness - other_hubness


def penalty(word_hubness: Floats) -> Floats:
    """The penalty of each word under which a search by cosine ranks as CSLS does."""
    return word_hubness * np.float32(0.5)


class Shortlists:
    """Nearest words under maps that hardly change any more, for the price of one product.

    The first search keeps a surplus. Later ones over the same words only put that in order again.
    With `leading_axes`, a search leaves out the last axes that together hold a tenth of the
    variance, which are a third of them in a re-weighted space.
    """

    def __init__(self, leading_axes: bool = False) -> None:
        self._leading_axes = leading_axes
        self._kept: Found | None = None

    def forget(self) -> None:
        """Make the next call search afresh."""
        self._kept = None

    def covers(self, sources: int, targets: int) -> bool:
        """Whether it has kept lists for just so many words."""
        return bool(self._kept and [len(side.rows) for side in self._kept] == [sources, targets])

    def nearest_both_ways(self, x: Floats, y: Floats, k: int) -> Found:
        """The k nearest rows of y for each row of x, and of x for each of y, with their cosines."""
        if (kept := self._kept) and self.covers(len(x), len(y)):
            found = Found(rescored(x, y, kept.forward.rows), rescored(y, x, kept.backward.rows))
        else:
            if self._leading_axes:
                variances = np.square(x[:: 1 + len(x) // 1000]).sum(axis=0).cumsum()
                axes = 1 + int(np.searchsorted(variances, _LEADING_SHARE * variances[-1]))
                x, y = unit(x[:, :axes]), unit(y[:, :axes])
            self._kept = found = nearest(x, y, max(k, _SHORTLISTED), max(k, _SHORTLISTED))
        return Found(found.forward.first(k), found.backward.first(k))


def neighbours(x: Floats, y: Floats, shortlists: Shortlists | None = None) -> Found:
    """For unit rows x and y, each word's ten nearest by cosine, with their CSLS as the score."""
    k = NEIGHBOURS
    found = shortlists.nearest_both_ways(x, y, k) if shortlists else nearest(x, y, k, k)

    def scored(near: Neighbours, back: Neighbours) -> Neighbours:
        scores = score(near.scores, hubness(near)[:, None], hubness(back)[near.rows])
        return Neighbours(near.rows, scores)

    return Found(scored(found.forward, found.backward), scored(found.backward, found.forward))


def first_choices(found: Found) -> Found:
    """Each word's best partner, as lists of one, from its own list or from a list that names it.

    A word far from everything can be the best by CSLS without being among the nearest.
    """
    return Found(_best_of(found.forward, found.backward), _best_of(found.backward, found.forward))


def _best_of(near: Neighbours, back: Neighbours) -> Neighbours:
    words = np.arange(len(near.rows))
    place = near.scores.argmax(axis=1)
    rows, scores = near.rows[words, place], near.scores[words, place]
    partner, place = np.nonzero(back.scores > scores[back.rows])
    order = np.argsort(back.scores[partner, place], kind="stable")
    partner, place = partner[order], place[order]
    named = back.rows[partner, place]
    rows[named], scores[named] = partner, back.scores[partner, place]  # the last write is the best
    return Neighbours(rows[:, None], scores[:, None])


def mutual_pairs(first: Found) -> Pairs:
    """The words that are each other's first choice."""
    targets = first.forward.rows[:, 0]
    sources = np.flatnonzero(first.backward.rows[targets, 0] == np.arange(len(targets)))
    return Pairs.of(sources, targets[sources])
