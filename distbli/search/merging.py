"""Each word's best partners among the lists of both sides."""

import numpy as np

from distbli.core.arrays import Floats, Ints, Neighbours
from distbli.core.kernels import loop_kernel


def merged(near: Neighbours, back: Neighbours, penalties: Floats) -> Neighbours:
    """For each word, the best of its own list in `near` and of the partners whose list names it.

    The new lists are as long as the old ones, and in the order of score less partner's penalty.
    """
    order = np.argsort(penalties[near.rows] - near.scores, axis=1, kind="stable")
    rows = np.take_along_axis(near.rows, order, 1)
    scores = np.take_along_axis(near.scores, order, 1)
    _admit(rows, scores, back.rows.copy(), back.scores.copy(), penalties)
    return Neighbours(rows, scores)


@loop_kernel()
def _admit(
    rows: Ints, scores: Floats, back_rows: Ints, back_scores: Floats, penalties: Floats
) -> None:
    last = rows.shape[1] - 1
    for partner in range(len(back_rows)):
        for place in range(back_rows.shape[1]):
            word, score = back_rows[partner, place], back_scores[partner, place]
            net = score - penalties[partner]
            if net <= scores[word, last] - penalties[rows[word, last]]:
                continue
            is_listed = False
            for at in range(last + 1):
                is_listed |= rows[word, at] == partner
            if is_listed:
                continue
            at = last
            while at > 0 and net > scores[word, at - 1] - penalties[rows[word, at - 1]]:
                rows[word, at], scores[word, at] = rows[word, at - 1], scores[word, at - 1]
                at -= 1
            rows[word, at], scores[word, at] = partner, score
