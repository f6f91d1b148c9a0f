"""How close a word and its candidate are in the shared space."""

import numpy as np

from distbli.rank.evidence import Evidence, column
from distbli.rank.shares import SHARPNESS, lead, log_share
from distbli.search.csls import score
from distbli.search.neighbours import products


@column
def cosine(evidence: Evidence) -> np.ndarray:
    """The cosine of the word and the candidate."""
    queries, rows, space = evidence.queries, evidence.rows, evidence.space
    lists = space.source.projection.lists
    if not (lists and queries.side):
        return products(queries.vectors, space.target.vectors, rows, evidence.backend)
    cosines = lists.cosines(queries.rows, rows)
    if (is_new := np.isnan(cosines)).any():  # such as an encoder's candidates
        computed = products(queries.vectors, space.target.vectors, rows, evidence.backend)
        cosines[is_new] = computed[is_new]
    return cosines


@column
def source_hubness(evidence: Evidence) -> np.ndarray:
    """How crowded the word's surroundings are."""
    return evidence.queries.hubness[:, None]


@column
def csls(evidence: Evidence) -> np.ndarray:
    """The CSLS of the word and the candidate."""
    target_hubness = evidence.space.target.projection.hubness[evidence.rows]
    return score(evidence["cosine"], evidence["source_hubness"], target_hubness)


@column
def csls_lead(evidence: Evidence) -> np.ndarray:
    """The candidate's CSLS less that of the best other one."""
    return lead(evidence["csls"], evidence.rivals)


@column
def csls_share(evidence: Evidence) -> np.ndarray:
    """The candidate's share of a softmax over the CSLS of all."""
    return np.exp(log_share(SHARPNESS * evidence["csls"], evidence.rivals))
