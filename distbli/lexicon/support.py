"""A word's support: the estimated chance that it translates the first words of its concept."""

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.lexicon.concepts import Members
from distbli.lexicon.links import Words

# Log odds for each unit of `evidence`, from jobs/tools/fit_support.py.
WEIGHTS = {
    "base": 1.45,
    "first": -0.11,
    "links": 1.04,
    "outgoing": 0.89,
    "alone": -2.5,
    "copied": -0.54,
}
MIN_FURTHER = 0.5  # a wide table shows no support for a further word, so it must be likely
_FURTHER_SHARE = 0.99  # of its first word's support, at most: the best word has the highest
_SUREST = 0.995


def support(members: Members, words: Words) -> Floats:
    """Each member's support, from 0 to 1."""
    columns = evidence(members, words)
    odds = sum(weight * columns[name] for name, weight in WEIGHTS.items())
    chance = np.asarray(1 / (1 + np.exp(-odds)), np.float32)
    first = _earliest_alike(members.concept, words.language[members.word])
    return np.where(members.is_first, chance, np.minimum(chance, _FURTHER_SHARE * chance[first]))


def evidence(members: Members, words: Words) -> dict[str, np.ndarray]:
    """What speaks for and against each member, as columns that `WEIGHTS` names.

    A first word is both looked up and given as a translation, so both directions of its links
    count. A further word is mostly looked up, so only its own confidence does.
    """
    concept, is_first = members.concept, members.is_first
    alike = _earliest_alike(concept, words.spelling[members.word])
    copies = np.bincount(alike)[alike] - 1
    languages = np.bincount(concept, is_first)[concept]
    return {
        "base": np.ones(len(concept)),
        "first": is_first.astype(float),
        "links": np.where(is_first, _log_odds(members.strength), 0),
        "outgoing": np.where(is_first, 0, _log_odds(members.outgoing)),
        "alone": 1 / members.votes,
        "copied": copies / (languages - 1),
    }


def _earliest_alike(concept: Ints, value: Ints) -> np.ndarray:
    """For each member, the row of the earliest one of its concept that has the same value."""
    codes = concept.astype(np.int64) << 32 | value
    _, rows, group = np.unique(codes, return_index=True, return_inverse=True)
    return rows[group]


def _log_odds(chance: np.ndarray) -> np.ndarray:
    chance = chance.clip(1 - _SUREST, _SUREST)
    return np.log(chance / (1 - chance))  # as scipy.special is slow to import
