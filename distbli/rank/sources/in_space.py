"""The candidates of words in a shared space: that of a map, or that of an encoder."""

from collections.abc import Iterator, Sequence

import numpy as np

from distbli.core.arrays import Floats, Ints, Neighbours, blocks
from distbli.core.ranking import NO_TARGET
from distbli.core.spelling import rows_of
from distbli.rank import plug_ins
from distbli.rank.candidates import Candidates, Tail
from distbli.rank.evidence import Evidence
from distbli.rank.ranker import weigh
from distbli.rank.shares import first_places
from distbli.rank.shortlists import ENCODER_RIVALS, RIVALS, ranked_shortlist
from distbli.rank.space import Queries, Space
from distbli.rank.weights import Weights
from distbli.search.neighbours import Backend

BLOCK_WORDS = 2000


def candidates_in(
    space: Space,
    queries: Queries,
    k: int,
    *,
    origin: str,
    weights: Sequence[Weights],
    backend: Backend,
    trust: float = 1.0,
    shortlists: Neighbours | None = None,
    back: Neighbours | None = None,
) -> Iterator[Candidates]:
    """The queries' candidates in blocks. A word's depend neither on k nor on the other queries.

    `shortlists` and `back` are the `ranked_shortlist` of the queries and of all targets. They
    spare a search where they are at hand, and change no result.
    """
    has_plug_in = space.settings.has_plug_in_retrieval
    built_in = space.by_csls if has_plug_in else space
    shortlists = shortlists or ranked_shortlist(built_in, queries, k, backend)
    for part in blocks(len(queries.rows), BLOCK_WORDS):
        block, listed, odds = queries.part(part), shortlists.part(part), None
        evidence = evidence_on(built_in, block, listed.rows, backend, back)
        if has_plug_in:
            usual, listed = evidence, plug_ins.retrieved(space, block, max(k, RIVALS))
            evidence = evidence_on(built_in, block, listed.rows, backend, back)
            odds = _odds_beside(usual, evidence.rows, weights)
        yield Candidates(
            origin,
            terms=block.words,
            targets=space.target.language.word_array[evidence.rows],
            rivals=evidence.rivals,
            scores=evidence["csls"] if weights[-1].order else _listed_scores(evidence, listed),
            evidence=evidence,
            weights=weights,
            trust=trust,
            goes_first=evidence.rows == evidence.namesakes if space.settings.identity else None,
            bonus=plug_ins.bonus(space, block, evidence.rows) if space.settings.evidence else None,
            odds=odds,
            tail=_tail(evidence, listed) if min(k, listed.rows.shape[1]) > RIVALS else None,
        )


def evidence_on(
    space: Space, queries: Queries, listed: Ints, backend: Backend, back: Neighbours | None = None
) -> Evidence:
    """The evidence on the first of each word's `listed` targets, its namesake, and an encoder's."""
    namesakes = _namesakes(space, queries)
    proposed = [listed[:, :RIVALS], namesakes]
    if space.encoder and queries.encoded:
        nearest = ranked_shortlist(space.encoder, queries.encoded, ENCODER_RIVALS, backend)
        proposed.append(nearest.rows[:, :ENCODER_RIVALS])
    rows = np.hstack(proposed)
    rivals = (rows >= 0) & first_places(rows)
    rows = np.where(rows < 0, rows[:, :1], rows)  # so that an empty place can be indexed
    return Evidence(space, queries, rows, rivals, namesakes, backend, back)


def _namesakes(space: Space, queries: Queries) -> Ints:
    settings = space.settings
    reads_spelling = settings.spelling or settings.identity or settings.encoder
    known = space.target.language.rows if reads_spelling else {}
    return rows_of(queries.words, known)[:, None]


def _listed_scores(evidence: Evidence, listed: Neighbours) -> Floats:
    """The retrieval's scores. Other candidates get the best, so that they lower no later rank."""
    scores = listed.scores[:, :RIVALS]
    others = evidence.rows.shape[1] - scores.shape[1]
    return np.hstack([scores, scores[:, :1].repeat(others, axis=1)])


def _tail(evidence: Evidence, listed: Neighbours) -> Tail:
    rows = listed.rows[:, RIVALS:]
    is_candidate = (rows[:, :, None] == evidence.rows[:, None, RIVALS:]).any(axis=2)
    targets = evidence.space.target.language.word_array[rows]
    falls = listed.scores[:, RIVALS:] - listed.scores[:, RIVALS - 1, None]
    return Tail(np.where(is_candidate, NO_TARGET, targets), falls, behind=RIVALS - 1)


def _odds_beside(usual: Evidence, rows: Ints, weights: Sequence[Weights]) -> Floats:
    """The log odds of the targets `rows`, measured against the `usual` candidates.

    Among themselves, the best of some poor candidates would look sure.
    """
    both = Evidence(
        usual.space,
        usual.queries,
        rows=np.hstack([usual.rows, rows]),
        rivals=np.hstack([usual.rivals, np.zeros(rows.shape, bool)]),
        namesakes=usual.namesakes,
        backend=usual.backend,
        back=usual.back,
    )
    _, odds = weigh(both, both.rivals, weights)
    places = (rows[:, :, None] == both.rows[:, None, :]).argmax(axis=2)
    return np.take_along_axis(odds, places, 1)
