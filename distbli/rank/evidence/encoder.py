"""What a multilingual encoder makes of a word and its candidate.

Encoders differ in the level and the spread of their cosines, so each column is measured in those.
"""

import numpy as np

from distbli.rank.evidence import FREQUENT, Evidence, column
from distbli.rank.shares import lead, log_share
from distbli.rank.space import Queries, Space
from distbli.search.csls import score
from distbli.search.neighbours import products

_SHARPNESS = 3.0  # turns `encoder_csls` into logits


def _encoded(evidence: Evidence) -> tuple[Space, Queries]:
    """The encoder's own space, in which words without a vector are ranked already."""
    return evidence.space.encoder or evidence.space, evidence.queries.encoded or evidence.queries


def _level_and_spread(evidence: Evidence) -> tuple[float, float]:
    side = _encoded(evidence)[0].source.projection
    level = float(side.hubness[FREQUENT].mean())
    return min(level, 0.999), max(float(side.closest[FREQUENT].mean()) - level, 1e-3)


@column
def encoder_product(evidence: Evidence) -> np.ndarray:
    """The plain cosine of the two encodings, for the other columns."""
    space, queries = _encoded(evidence)
    return products(queries.vectors, space.target.vectors, evidence.rows, evidence.backend)


@column
def encoder_cosine(evidence: Evidence) -> np.ndarray:
    """That cosine: 1 for equal encodings, and 0 for a word's usual neighbours."""
    level, _ = _level_and_spread(evidence)
    return (evidence["encoder_product"] - level) / (1 - level)


@column
def encoder_hubness(evidence: Evidence) -> np.ndarray:
    """How crowded the word's surroundings are, on the same scale."""
    level, _ = _level_and_spread(evidence)
    return (_encoded(evidence)[1].hubness[:, None] - level) / (1 - level)


@column
def encoder_csls(evidence: Evidence) -> np.ndarray:
    """The CSLS of the two encodings."""
    space, queries = _encoded(evidence)
    both = queries.hubness[:, None], space.target.projection.hubness[evidence.rows]
    return score(evidence["encoder_product"], *both) / _level_and_spread(evidence)[1]


@column
def encoder_lead(evidence: Evidence) -> np.ndarray:
    """That, less the same of the best other candidate."""
    return lead(evidence["encoder_csls"], evidence.rivals)


@column
def encoder_share(evidence: Evidence) -> np.ndarray:
    """The candidate's share of a softmax over it."""
    return np.exp(log_share(_SHARPNESS * evidence["encoder_csls"], evidence.rivals))


@column
def encoder_closer_source(evidence: Evidence) -> np.ndarray:
    """By how much another source word's encoding is closer to the candidate's."""
    closest = _encoded(evidence)[0].target.projection.closest[evidence.rows]
    return np.maximum(closest - evidence["encoder_product"], 0) / _level_and_spread(evidence)[1]


@column
def encoder_agreement(evidence: Evidence) -> np.ndarray:
    """How often the encoder and the map agree on this pair of languages."""
    return np.array(_encoded(evidence)[0].alignment.agreement)
