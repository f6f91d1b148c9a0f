"""The few targets that are worth ranking for each word: a search, and then exact scores."""

import numpy as np

from distbli.align import kept_lists
from distbli.core.arrays import Floats, Ints, Neighbours, blocks
from distbli.rank.space import Queries, Space
from distbli.search import csls, dinu
from distbli.search.neighbours import BLOCK_SCORES, Backend, Found, nearest, products

RIVALS = kept_lists.PLACES  # of the retrieval's best, those that evidence may reorder
HEAD = 16  # they are the best of this many by the 8-bit search
ENCODER_RIVALS = 5  # of an encoder's nearest, those that join them


def _depth(k: int) -> int:
    return max(HEAD, k + max(6, k // 5))  # some more than k, for the search's rounding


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


def ranked_shortlist(
    space: Space, queries: Queries, k: int, backend: Backend = "symmetric"
) -> Neighbours:
    """The `shortlist` of each query, `rescored`. It begins with the list that the map keeps."""
    if not (_has_kept_lists(space) and queries.side):
        return rescored(space, queries, shortlist(space, queries, k, backend), backend)
    kept = space.source.projection.best_targets(queries.rows, space.target.projection)
    if k <= RIVALS:
        return kept
    return _continued(
        kept, rescored(space, queries, shortlist(space, queries, k, backend), backend)
    )


def _has_kept_lists(space: Space) -> bool:
    return space.settings.retrieve == "csls" and space.source.projection.lists is not None


def _continued(kept: Neighbours, found: Neighbours) -> Neighbours:
    """Each kept list, followed by the first other targets that were `found`, to their width."""
    is_kept = (found.rows[:, :, None] == kept.rows[:, None, :]).any(axis=2)
    others = np.argsort(is_kept, axis=1, kind="stable")[:, : found.rows.shape[1] - RIVALS]
    return Neighbours(
        np.hstack([kept.rows, np.take_along_axis(found.rows, others, 1)]),
        np.hstack([kept.scores, np.take_along_axis(found.scores, others, 1)]),
    )


def ranked_both_ways(space: Space, k: int) -> Found | None:
    """The `ranked_shortlist` of every word of both sides, if that takes one search; else None."""
    is_indexed = space.target.projection.cells is not None
    if space.settings.retrieve not in ("csls", "cosine") or is_indexed or _has_kept_lists(space):
        return None
    found = _search(space, space.top(None), k, _depth(k), "symmetric")
    back = space.reversed()
    return Found(
        rescored(space, space.top(None), found.forward, "symmetric"),
        rescored(back, back.top(None), found.backward, "symmetric"),
    )


def _search(space: Space, queries: Queries, k: int, back: int, backend: Backend) -> Found:
    target, retrieve = space.target, space.settings.retrieve
    keys = target.vectors * target.lengths if retrieve == "dot" else target.searched
    penalties = csls.penalty(queries.hubness), csls.penalty(target.projection.hubness)
    used = penalties if retrieve == "csls" else (None, None)
    return nearest(queries.vectors, keys, _depth(k), back, used, backend)


def rescored(space: Space, queries: Queries, found: Neighbours, backend: Backend) -> Neighbours:
    """A shortlist by its exact retrieval scores. Its first places do not depend on its length."""
    rows, scores = found
    if space.settings.retrieve != "dinu":
        cosines = products(queries.vectors, space.target.vectors, rows, backend)
        rows, scores = rows.copy(), _retrieval_scores(space, queries, rows, cosines)
        for part in (np.s_[:, :HEAD], np.s_[:, RIVALS:]):
            rows[part], scores[part] = Neighbours(rows[part], scores[part]).sorted()
    return Neighbours(rows, scores)


def _retrieval_scores(space: Space, queries: Queries, rows: Ints, cosines: Floats) -> Floats:
    if space.settings.retrieve == "csls":
        return csls.score(cosines, queries.hubness[:, None], space.target.projection.hubness[rows])
    return cosines * space.target.lengths[rows, 0] if space.settings.retrieve == "dot" else cosines
