"""How alike a word and its candidate are spelt, once both are in Latin letters."""

import numpy as np

from distbli.core.spelling import similarity
from distbli.rank.evidence import Evidence, column
from distbli.rank.shares import lead


@column
def spelling(evidence: Evidence) -> np.ndarray:
    """1 − edit distance / longer length."""
    targets = evidence.space.target.language.romanised[evidence.rows]
    return similarity(evidence.queries.romanised[:, None], targets)


@column
def spelling_lead(evidence: Evidence) -> np.ndarray:
    """That, less the same of the best other candidate."""
    return lead(evidence["spelling"], evidence.rivals)


@column
def length(evidence: Evidence) -> np.ndarray:
    """The log of the word's length, as short words are alike by chance: French "car"."""
    lengths = [[min(max(len(word), 1), 12)] for word in evidence.queries.romanised]
    return np.log(lengths, dtype=np.float32)


@column
def letterless(evidence: Evidence) -> np.ndarray:
    """Whether the word is a numeral or punctuation."""
    return np.array([[not any(map(str.isalpha, word))] for word in evidence.queries.words])
