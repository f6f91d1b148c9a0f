"""The compiled loop that merges groups of words into concepts."""

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.core.kernels import kernel

# The mean weight that the links between two groups need, round by round. Sure groups form first,
# so that a doubtful word cannot take a place in one before a better word is asked.
STRENGTHS = (0.8, 0.35)
FILL_STRENGTH = 0.25  # the same for a last round, in which single words fill gaps


@kernel()
def merge(
    first: Ints,
    second: Ints,
    starts: Ints,
    neighbours: Ints,
    weights: Floats,
    language: Ints,
    compared: np.ndarray,
) -> Ints:
    """What `concepts.find_concepts` returns, from its strong links in order and its graph."""
    concept = np.arange(len(language)).astype(np.int32)  # also the head of the list of its words
    following = np.full(len(language), -1, np.int32)

    def strength(kept: int, joining: int) -> float:
        """The mean weight of the possible links, or 0 if both groups have a word of a language."""
        total, possible, word = 0.0, 0, joining
        while word >= 0:
            other = kept
            while other >= 0:
                if language[word] == language[other]:
                    return 0.0
                possible += int(compared[language[word], language[other]])
                other = following[other]
            word = following[word]
        word = joining
        while word >= 0:
            for at in range(starts[word], starts[word + 1]):
                if concept[neighbours[at]] == kept:
                    total += weights[at]
            word = following[word]
        return total / possible

    for round in range(len(STRENGTHS) + 1):
        is_filling = round == len(STRENGTHS)
        least = FILL_STRENGTH if is_filling else STRENGTHS[round]
        for link in range(len(first)):
            kept, joining = concept[first[link]], concept[second[link]]
            if kept == joining or (is_filling and min(following[kept], following[joining]) >= 0):
                continue
            if strength(kept, joining) >= least:
                word = joining
                while word >= 0:
                    concept[word], last, word = kept, word, following[word]
                following[last], following[kept] = following[kept], joining
    return concept
