"""How alike a word and its candidate are spelt, once both are in Latin letters."""

import numpy as np

from distbli.core.spelling import similarity
from distbli.rank.evidence import Evidence, column
from distbli.rank.shares import lead


@column
def spelling(evidence: Evidence) -> np.ndarray:
    """1 − edit distance / longer length."""
    words, targets = evidence.queries.spellings, evidence.space.target.language.spellings
    if evidence.backend == "exact":  # which does without numba
        return similarity(words.romanised[:, None], targets.romanised[evidence.rows])
    from distbli.core.edit_distance import similarities

    return similarities(words, targets, evidence.rows)


@column
def spelling_lead(evidence: Evidence) -> np.ndarray:
    """That, less the same of the best other candidate."""
    return lead(evidence["spelling"], evidence.rivals)


@column
def length(evidence: Evidence) -> np.ndarray:
    """The log of the word's length, as short words are alike by chance: French "car"."""
    return np.log(evidence.queries.spellings.lengths.clip(1, 12), dtype=np.float32)[:, None]


@column
def letterless(evidence: Evidence) -> np.ndarray:
    """Whether the word is a numeral or punctuation."""
    return evidence.queries.spellings.is_letterless[:, None]
