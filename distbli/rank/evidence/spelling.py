"""How alike a word and its candidate are spelt, once both are in Latin letters."""

import numpy as np

from distbli.core.arrays import Floats
from distbli.core.spelling import similarity
from distbli.rank.evidence import Evidence, column


@column
def spelling(evidence: Evidence) -> Floats:
    """The square of 1 − edit distance / longer length."""
    targets = evidence.space.target.language.romanised[evidence.rows]
    return similarity(evidence.candidates.queries.romanised[:, None], targets) ** 2


@column
def same(evidence: Evidence) -> Floats:
    """1 where the candidate is the word itself."""
    rows, words = evidence.space.target.language.rows, evidence.candidates.queries.words
    return (evidence.rows == np.array([[rows.get(word, -1)] for word in words])).astype(np.float32)


@column
def length(evidence: Evidence) -> Floats:
    """The word's letters as a share of eight. Short words are alike by chance: French "car"."""
    words = evidence.candidates.queries.romanised
    return np.array([[min(len(word), 8) / 8] for word in words], np.float32)
