"""Whether a candidate, translated back, gives the word again."""

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.rank.evidence import Evidence, column, per_space, rarity
from distbli.rank.shares import SHARPNESS, log_total
from distbli.rank.shortlists import ranked_shortlist
from distbli.rank.space import Space
from distbli.search.csls import NEIGHBOURS


@per_space
def _table(space: Space) -> Floats:
    """For each target: its best and second CSLS back, their log total, and its best source."""
    return np.full((len(space.target.words), 4), np.nan)  # float64, which holds any row


def _fill(evidence: Evidence, targets: Ints) -> None:
    space, at_hand = evidence.space, evidence.back
    if at_hand and space.settings.retrieve == "csls":
        found = at_hand.part(targets)
    else:
        back = space.by_csls.reversed()
        found = ranked_shortlist(back, back.known(targets), NEIGHBOURS, evidence.backend)
    rows, scores = found.first(NEIGHBOURS)
    table = _table(space)
    table[targets, 1:] = np.hstack([scores[:, 1:2], log_total(SHARPNESS * scores), rows[:, :1]])
    table[targets, 0] = scores[:, 0]  # last, as it tells other threads that a row is filled


@column
def back(evidence: Evidence) -> np.ndarray:
    """Each candidate's row of `_table`, for the other columns: (words, places, 4)."""
    table = _table(evidence.space)
    if len(new := np.unique(evidence.rows[np.isnan(table[evidence.rows, 0])])):
        _fill(evidence, new)
    return table[evidence.rows]


@column
def back_source(evidence: Evidence) -> np.ndarray:
    """The row of the source word that the candidate would choose."""
    return evidence["back"][..., 3].astype(np.int32)


@column
def is_mutual(evidence: Evidence) -> np.ndarray:
    """Whether that is the word itself."""
    return evidence["back_source"] == evidence.queries.rows[:, None]


@column
def back_lead(evidence: Evidence) -> np.ndarray:
    """The pair's CSLS less that of the candidate's best other source word."""
    best, second = evidence["back"][..., 0], evidence["back"][..., 1]
    return evidence["csls"] - np.where(evidence["is_mutual"], second, best)


@column
def back_share(evidence: Evidence) -> np.ndarray:
    """The word's share of a softmax over the candidate's best source words."""
    return np.exp(np.minimum(SHARPNESS * evidence["csls"] - evidence["back"][..., 2], 0))


@column
def closer_source(evidence: Evidence) -> np.ndarray:
    """By how much another source word is closer to the candidate."""
    closest = evidence.space.target.projection.closest[evidence.rows]
    return np.maximum(closest - evidence["cosine"], 0)


@column
def back_rarity_gap(evidence: Evidence) -> np.ndarray:
    """How much rarer than the word the candidate's own choice is."""
    return rarity(evidence["back_source"]) - evidence["source_rarity"]


@column
def claimed(evidence: Evidence) -> np.ndarray:
    """How many candidates lead back to the word: many where it has many forms in the target."""
    return (evidence["is_mutual"] & evidence.rivals).sum(axis=1, keepdims=True)
