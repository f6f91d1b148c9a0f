"""The few targets that are worth ranking for each word: a search, and then exact scores."""

from dataclasses import dataclass

import numpy as np

from distbli.core.arrays import Floats, Ints, Neighbours, blocks
from distbli.rank.space import Queries, Space
from distbli.search import csls, dinu
from distbli.search.neighbours import BLOCK_SCORES, Backend, Found, nearest, products

RIVALS = 20  # the candidates that evidence may reorder


def _depth(k: int) -> int:
    return max(k, RIVALS) * 6 // 5  # a fifth more, for the rounding of the 8-bit search


def shortlist(space: Space, queries: Queries, k: int, backend: Backend = "symmetric") -> Neighbours:
    """For each query, enough targets by the method's retrieval to fill k ranks."""
    if space.settings.retrieve != "dinu":
        return _search(space, queries, k, 0, backend).forward
    targets = space.target.vectors
    found = Neighbours.empty(len(queries.rows), min(_depth(k), len(targets)))
    for part in blocks(len(queries.rows), max(1, BLOCK_SCORES // len(targets))):
        scores = dinu.corrected(queries.vectors[part] @ targets.T, space.reference_cosines)
        found.rows[part], found.scores[part] = Neighbours.best(scores, _depth(k))
    return found


def shortlist_both_ways(space: Space, count: int | None, k: int) -> Found:
    """The `shortlist` of the top `count` words of either side, from one search if possible."""
    sizes = len(space.source.words), len(space.target.words)
    if space.settings.retrieve in ("csls", "cosine") and (count is None or count >= max(sizes)):
        return _search(space, space.top(None), k, _depth(k), "symmetric")
    return Found(*(shortlist(one, one.top(count), k) for one in (space, space.reversed())))


def _search(space: Space, queries: Queries, k: int, back: int, backend: Backend) -> Found:
    target, retrieve = space.target, space.settings.retrieve
    keys = target.vectors * target.lengths if retrieve == "dot" else target.vectors
    penalties = csls.penalty(queries.hubness), csls.penalty(target.projection.hubness)
    used = penalties if retrieve == "csls" else (None, None)
    return nearest(queries.vectors, keys, _depth(k), back, used, backend)


@dataclass(frozen=True)
class Candidates:
    """Some words' candidates. Each array is (words, places), by falling retrieval score.

    The last place is for the word's namesake: the target that is spelt the same, if need be
    once both are in Latin letters.
    """

    space: Space
    queries: Queries
    rows: Ints
    cosines: Floats
    scores: Floats
    namesakes: Ints  # (words, 1): the namesake's row, or -1
    rivals: np.ndarray  # the places that compete for the top; the last only if it adds a word

    @classmethod
    def of(
        cls, space: Space, queries: Queries, found: Neighbours, k: int, backend: Backend
    ) -> "Candidates":
        """Score the queries' `shortlist` exactly, and keep enough of it to fill k ranks."""
        settings, target = space.settings, space.target
        twins = _namesakes(space, queries)
        rows = np.hstack([found.rows, np.maximum(twins, 0)])
        scores = cosines = products(queries.vectors, target.vectors, rows, backend)
        if settings.retrieve == "csls":
            scores = csls.score(cosines, queries.hubness[:, None], target.projection.hubness[rows])
        elif settings.retrieve == "dot":
            scores = cosines * target.lengths[rows, 0]
        elif settings.retrieve == "dinu":
            scores = np.hstack([found.scores, found.scores[:, :1]])
        order = _in_order(scores, k)
        rows, cosines, scores = (np.take_along_axis(a, order, 1) for a in (rows, cosines, scores))
        if settings.retrieve != "csls":  # a namesake that is put first must not lower the others
            scores[:, -1] = scores[:, 0]
        rivals = np.tile(np.arange(rows.shape[1]) < RIVALS, (len(rows), 1))
        rivals[:, -1] = (twins[:, 0] >= 0) & (rows[:, :-1][:, :RIVALS] != twins).all(axis=1)
        return cls(space, queries, rows, cosines, scores, twins, rivals)


def _namesakes(space: Space, queries: Queries) -> Ints:
    settings, target = space.settings, space.target
    known = target.language.rows if settings.spelling or settings.identity else {}
    rows = np.array([known.get(word, -1) for word in queries.words], np.int32)
    if settings.spelling:
        rows[rows < 0] = [
            target.romanised_rows.get(word, -1) for word in queries.romanised[rows < 0]
        ]
    return rows[:, None]


def _in_order(scores: Floats, k: int) -> np.ndarray:
    """Places by falling score, and then the last. The rivals are the same whatever k is."""
    listed, head = scores[:, :-1], _depth(0)
    order = np.broadcast_to(np.arange(listed.shape[1]), listed.shape).copy()
    order[:, :head] = np.argsort(-listed[:, :head], axis=1, kind="stable")
    rest = order[:, RIVALS:]
    by_score = np.argsort(-np.take_along_axis(listed, rest, 1), axis=1, kind="stable")
    rest[:] = np.take_along_axis(rest, by_score, 1)
    return np.hstack([order[:, : max(k, RIVALS)], np.full((len(order), 1), listed.shape[1])])
