"""How frequent a word and its candidate are."""

import numpy as np

from distbli.rank.evidence import Evidence, column, rarity


@column
def source_rarity(evidence: Evidence) -> np.ndarray:
    """The log of the word's frequency rank."""
    return rarity(evidence.queries.rows[:, None])


@column
def target_rarity(evidence: Evidence) -> np.ndarray:
    """The log of the candidate's frequency rank."""
    return rarity(evidence.rows)


@column
def rarity_gap(evidence: Evidence) -> np.ndarray:
    """How far apart the two are."""
    return np.abs(evidence["target_rarity"] - evidence["source_rarity"])


@column
def target_size(evidence: Evidence) -> np.ndarray:
    """The log of the size of the target's vocabulary."""
    return np.log([[len(evidence.space.target.words)]], dtype=np.float32)


@column
def room(evidence: Evidence) -> np.ndarray:
    """Below 0, a translation as rare as the word would be beyond the target's vocabulary."""
    return evidence["target_size"] - evidence["source_rarity"]
