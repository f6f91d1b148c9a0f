"""How frequent a word and its candidate are."""

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.rank.evidence import Evidence, column


def _rarity(rows: Ints) -> Floats:
    return np.log(rows + 200, dtype=np.float32) - 8


@column
def source_rarity(evidence: Evidence) -> Floats:
    """The log of the word's frequency rank, up to that of about 22,000."""
    return np.minimum(_rarity(evidence.candidates.queries.rows[:, None]), 2)


@column
def target_rarity(evidence: Evidence) -> Floats:
    """The log of the candidate's frequency rank."""
    return _rarity(evidence.rows)


@column
def rarity_gap(evidence: Evidence) -> Floats:
    """How far apart the logs of the two ranks are."""
    return np.abs(_rarity(evidence.candidates.queries.rows[:, None]) - evidence["target_rarity"])
