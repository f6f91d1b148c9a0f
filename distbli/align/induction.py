"""From two tables in one space to training pairs, by CSLS (Conneau et al. 2018).

CSLS(i, j) = 2·cos(i, j) − hub(i) − hub(j), where a word's hub value is its mean cosine to its
ten nearest words of the other language.
"""

from dataclasses import dataclass

import numpy as np

from distbli.align.projection import HUB_NEIGHBOURS
from distbli.align.search import nearest_both_ways, rescore
from distbli.core.arrays import Floats, Neighbours, Pairs

_SHORTLISTED = 16


@dataclass(frozen=True)
class Candidates:
    """Each word's nearest words by cosine, rescored by CSLS, in both directions."""

    forward: Neighbours
    backward: Neighbours


class Shortlists:
    """Nearest words under maps that hardly change any more, for the price of one product.

    The first search keeps a surplus. Later ones over the same words only put that in order again.
    """

    def __init__(self) -> None:
        self._kept: tuple[Neighbours, Neighbours] | None = None

    def forget(self) -> None:
        self._kept = None

    def nearest_both_ways(self, x: Floats, y: Floats, k: int) -> tuple[Neighbours, Neighbours]:
        if self._kept and [len(side.rows) for side in self._kept] == [len(x), len(y)]:
            forward, backward = (
                Neighbours(side.rows, rescore(own, other, side.rows)).sorted()
                for side, own, other in zip(self._kept, (x, y), (y, x), strict=True)
            )
        else:
            self._kept = forward, backward = nearest_both_ways(x, y, max(k, _SHORTLISTED))
        return forward.first(k), backward.first(k)


def hub_values(neighbours: Neighbours) -> Floats:
    return neighbours.scores[:, :HUB_NEIGHBOURS].mean(axis=1)


def find_candidates(x: Floats, y: Floats, shortlists: Shortlists | None = None) -> Candidates:
    """x and y have unit rows. One product gives the hub values and the candidates."""
    search = shortlists.nearest_both_ways if shortlists else nearest_both_ways
    forward, backward = search(x, y, HUB_NEIGHBOURS)
    source_hubs, target_hubs = hub_values(forward), hub_values(backward)

    def csls(found: Neighbours, own: Floats, other: Floats) -> Neighbours:
        return Neighbours(found.rows, 2 * found.scores - own[:, None] - other[found.rows])

    return Candidates(
        csls(forward, source_hubs, target_hubs),
        csls(backward, target_hubs, source_hubs),
    )


def best_of(own: Neighbours, other: Neighbours) -> Neighbours:
    """Each word's best partner, (n, 1), from its own list or from a list that names it.

    A word far from everything can be the best by CSLS without being among the nearest.
    """
    words = np.arange(len(own.rows))
    place = own.scores.argmax(axis=1)
    rows, scores = own.rows[words, place], own.scores[words, place]
    partner, place = np.nonzero(other.scores > scores[other.rows])
    order = np.argsort(other.scores[partner, place], kind="stable")
    partner, place = partner[order], place[order]
    named = other.rows[partner, place]
    rows[named], scores[named] = partner, other.scores[partner, place]  # the last write is the best
    return Neighbours(rows[:, None], scores[:, None])


def mutual_pairs(forward: Neighbours, backward: Neighbours) -> Pairs:
    """The words that are each other's first choice."""
    targets = forward.rows[:, 0]
    sources = np.flatnonzero(backward.rows[targets, 0] == np.arange(len(targets)))
    return Pairs.of(sources, targets[sources])
