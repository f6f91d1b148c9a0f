"""A word's support: the estimated chance that it translates the other words of its concept."""

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.lexicon.links import Links, Words

# Log odds for each unit of `evidence`, from jobs/tools/fit_support.py.
WEIGHTS = {"base": 0.89, "links": 1.16, "alone": -1.06, "copied": -0.45}
_SUREST_LINK = 0.995


def support(links: Links, concept: Ints, words: Words, compared: np.ndarray) -> Floats:
    """Each word's support, from 0 to 1. The arguments are those of `evidence`."""
    columns = evidence(links, concept, words, compared)
    odds = sum(weight * columns[name] for name, weight in WEIGHTS.items())
    return np.asarray(1 / (1 + np.exp(-odds)), np.float32)


def evidence(
    links: Links, concept: Ints, words: Words, compared: np.ndarray
) -> dict[str, np.ndarray]:
    """What speaks for and against each word's place, as columns that `WEIGHTS` names.

    `concept` is what `find_concepts` made of the `links` and `compared`.
    """
    count = len(concept)
    source, target, weight = links.where(concept[links.source] == concept[links.target])
    sizes = np.bincount(concept, minlength=count)[concept]

    def linked(values: np.ndarray) -> np.ndarray:
        forward = np.bincount(source, weight * values[target], count)
        return forward + np.bincount(target, weight * values[source], count)

    def over_compared(values: np.ndarray) -> np.ndarray:
        """For each word, the sum over the words of its concept that it could be linked to."""
        total = np.zeros(count)
        for language, partners in enumerate(compared):
            sums = np.bincount(concept, values * partners[words.language], count)
            in_language = words.language == language
            total[in_language] = sums[concept[in_language]]
        return np.maximum(total, 1e-9)

    ones = np.ones(count)
    possible = over_compared(ones)
    trust = (linked(ones) / possible) ** 2  # a doubtful word says little about the others
    codes = concept.astype(np.int64) << 32 | words.spelling
    _, alike, copies = np.unique(codes, return_inverse=True, return_counts=True)
    mean = linked(trust) / over_compared(trust)
    return {
        "base": ones,
        "links": _log_odds(mean.clip(1 - _SUREST_LINK, _SUREST_LINK)),
        "alone": 1 / np.maximum(possible, 1),
        "copied": (copies[alike] - 1) / np.maximum(sizes - 1, 1),
    }


def _log_odds(chance: np.ndarray) -> np.ndarray:
    return np.log(chance / (1 - chance))  # as scipy.special is slow to import
