"""Concepts: sets of words, one for each language, that translate each other."""

import numpy as np
from scipy.sparse import csr_array

from distbli.core.arrays import Floats, Ints
from distbli.core.kernels import kernel
from distbli.lexicon.links import Links

MIN_WEIGHT = 0.5  # of a link that can start a merge
# The mean weight that the links between two groups need, round by round. Sure groups form first,
# so that a doubtful word cannot take a place in one before a better word is asked.
STRENGTHS = (0.8, 0.35)
FILL_STRENGTH = 0.25  # the same for a last round, in which single words fill gaps


def find_concepts(links: Links, language: Ints, compared: np.ndarray) -> Ints:
    """For each word the number of one word of its concept, which is itself where it has none.

    Groups of words merge along the links, strongest first. `language` is each word's, and the
    symmetric `compared` marks the pairs of languages that have a dictionary. Only between those
    does a missing link count against a merge.
    """
    strong = links.where(links.weight >= MIN_WEIGHT)
    first, second, _ = strong.where(np.argsort(-strong.weight, kind="stable"))
    count = len(language)
    if compared.sum() == 2:  # spares compiling `_merge`
        return _matched(first, second, count)
    del strong
    graph = csr_array((links.weight, links[:2]), (count, count))
    graph = graph + graph.T
    return _merge(first, second, graph.indptr, graph.indices, graph.data, language, compared)


def _matched(first: Ints, second: Ints, count: int) -> Ints:
    concept, taken = np.arange(count, dtype=np.int32), set[int]()
    for link in zip(first.tolist(), second.tolist(), strict=True):
        if taken.isdisjoint(link):
            taken.update(link)
            concept[link[1]] = link[0]
    return concept


@kernel()
def _merge(
    first: Ints,
    second: Ints,
    starts: Ints,
    neighbours: Ints,
    weights: Floats,
    language: Ints,
    compared: np.ndarray,
) -> Ints:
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
