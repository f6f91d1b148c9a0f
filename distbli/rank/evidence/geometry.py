"""How close a word and its candidate are in the shared space."""

import numpy as np

from distbli.core.arrays import Floats
from distbli.rank.evidence import Evidence, column
from distbli.search.csls import score


@column
def cosine(evidence: Evidence) -> Floats:
    """The cosine of the word and the candidate."""
    return evidence.candidates.cosines


@column
def target_hubness(evidence: Evidence) -> Floats:
    """The candidate's mean cosine to its ten nearest source words."""
    return evidence.space.target.projection.hubness[evidence.rows]


@column
def csls(evidence: Evidence) -> Floats:
    """The CSLS of the word and the candidate."""
    own = evidence.candidates.queries.hubness[:, None]
    return score(evidence["cosine"], own, evidence["target_hubness"])


@column
def closest(evidence: Evidence) -> Floats:
    """The candidate's cosine to its nearest source word."""
    return evidence.space.target.projection.closest[evidence.rows]


@column
def outdone(evidence: Evidence) -> Floats:
    """By how much another source word is closer to the candidate."""
    return np.maximum(evidence["closest"] - evidence["cosine"], 0)
