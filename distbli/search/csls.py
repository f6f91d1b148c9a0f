"""Cross-domain similarity local scaling (Conneau et al. 2018), for two tables in one space.

CSLS(i, j) = 2·cos(i, j) − hubness(i) − hubness(j), where a word's hubness is its mean cosine to
its ten nearest words of the other language.
"""

import numpy as np

from distbli.core.arrays import Floats, Ints, Neighbours, Pairs
from distbli.search.neighbours import Found, nearest, rescored

NEIGHBOURS = 10
SHORTLISTED = 16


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
    """

    def __init__(self) -> None:
        self._kept: tuple[Ints, Ints] | None = None

    def forget(self) -> None:
        """Make the next call search afresh."""
        self._kept = None

    def kept(self, sources: int, targets: int) -> tuple[Ints, Ints] | None:
        """The rows of both sides' lists, if it has kept some for just so many words."""
        covers = self._kept and [len(rows) for rows in self._kept] == [sources, targets]
        return self._kept if covers else None

    def nearest_both_ways(self, x: Floats, y: Floats, k: int) -> Found:
        """The k nearest rows of y for each row of x, and of x for each of y, with their cosines."""
        if kept := self.kept(len(x), len(y)):
            found = Found(rescored(x, y, kept[0]), rescored(y, x, kept[1]))
        else:
            found = nearest(x, y, max(k, SHORTLISTED), max(k, SHORTLISTED))
            self._kept = found.forward.rows, found.backward.rows
        return Found(found.forward.first(k), found.backward.first(k))


def neighbours(x: Floats, y: Floats, shortlists: Shortlists | None = None) -> Found:
    """For unit rows x and y, each word's ten nearest by cosine, with their CSLS as the score."""
    k = NEIGHBOURS
    found = shortlists.nearest_both_ways(x, y, k) if shortlists else nearest(x, y, k, k)

    def scored(near: Neighbours, back: Neighbours) -> Neighbours:
        scores = score(near.scores, hubness(near)[:, None], hubness(back)[near.rows])
        return Neighbours(near.rows, scores)

    return Found(scored(found.forward, found.backward), scored(found.backward, found.forward))


def best_lists(by_cosine: Found) -> Found:
    """Each word's best partners by CSLS, with their cosines, given both sides' nearest.

    As for `first_choices`, they come from its own list and from the lists that name it.
    """
    from distbli.search.merging import merged  # the driver does without numba

    forward, backward = by_cosine
    return Found(
        merged(forward, backward, penalty(hubness(backward))),
        merged(backward, forward, penalty(hubness(forward))),
    )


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
