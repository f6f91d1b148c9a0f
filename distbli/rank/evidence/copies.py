"""Whether a word that both vocabularies hold is a name or a loanword, or only a stray.

Every table has words of other languages. A stray is rarer there than at home, and lies among other
strays.
"""

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.core.spelling import rows_of
from distbli.rank.evidence import FREQUENT, Evidence, column, per_space, rarity
from distbli.rank.shares import SHARPNESS, best_of, log_share
from distbli.rank.space import Space


@per_space
def _source_rows(space: Space) -> Ints:
    """For each target word, its row in the source's vocabulary, or -1."""
    return rows_of(space.target.words, space.source.language.rows)


@per_space
def _frequent_gaps(space: Space) -> Floats:
    """For the frequent source words that the target has too, how much rarer they are there."""
    rows = _source_rows(space)
    targets = np.flatnonzero((rows >= 0) & (rows < FREQUENT.stop)).astype(np.int32)
    return rarity(targets) - rarity(rows[targets])


@column
def same(evidence: Evidence) -> np.ndarray:
    """Whether the candidate is the word itself."""
    return evidence.rows == evidence.namesakes


@column
def has_copy(evidence: Evidence) -> np.ndarray:
    """Whether the word itself is among its candidates."""
    return evidence.namesakes >= 0


@column
def shared(evidence: Evidence) -> np.ndarray:
    """Whether the source's vocabulary holds the candidate too."""
    return _source_rows(evidence.space)[evidence.rows] >= 0


@column
def foreign(evidence: Evidence) -> np.ndarray:
    """How much commoner the candidate is in the source language, if it occurs there."""
    at_home = rarity(_source_rows(evidence.space)[evidence.rows])
    return (evidence["target_rarity"] - at_home) * evidence["shared"]


@column
def copy_foreign(evidence: Evidence) -> np.ndarray:
    """The same of the word itself."""
    return (rarity(evidence.namesakes) - evidence["source_rarity"]) * evidence["has_copy"]


@column
def copy_lead(evidence: Evidence) -> np.ndarray:
    """The CSLS of the copy less that of the best other candidate."""
    scores, same = evidence["csls"], evidence["same"]
    return best_of(scores, same, -1) - best_of(scores, evidence.rivals & ~same, -1)


@column
def native_lead(evidence: Evidence) -> np.ndarray:
    """The candidate's CSLS less that of the best one that only the target language has."""
    native = evidence.rivals & ~evidence["same"] & ~evidence["shared"]
    return evidence["csls"] - best_of(evidence["csls"], native, -1)


@column
def around(evidence: Evidence) -> np.ndarray:
    """Each candidate's weight among those other than the copy, for the next two columns."""
    others = evidence.rivals & ~evidence["same"]
    return np.exp(log_share(SHARPNESS / 2 * evidence["csls"], others)) * others


@column
def shared_around(evidence: Evidence) -> np.ndarray:
    """The share of the word's surroundings that is `shared`: high among names and strays."""
    return (evidence["around"] * evidence["shared"]).sum(axis=1, keepdims=True)


@column
def foreign_around(evidence: Evidence) -> np.ndarray:
    """How `foreign` the word's surroundings are: high among strays alone."""
    return (evidence["around"] * evidence["foreign"]).sum(axis=1, keepdims=True)


@column
def usual_shared(evidence: Evidence) -> np.ndarray:
    """The share of the frequent source words that the target has too."""
    frequent = len(evidence.space.source.words[FREQUENT])
    return np.array(len(_frequent_gaps(evidence.space)) / frequent)


@column
def usual_foreign(evidence: Evidence) -> np.ndarray:
    """How `foreign` those are: near 0 between kindred languages."""
    gaps = _frequent_gaps(evidence.space)
    return gaps.sum() / (len(gaps) + 20)
