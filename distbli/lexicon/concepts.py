"""Concepts: sets of words, one for each language, that translate each other.

Words are numbered through all languages. A link joins two words that chose each other.
"""

from typing import NamedTuple

import numba
import numpy as np
import scipy.sparse

from distbli.core.arrays import Floats, Ints

MIN_STRENGTH = 0.3  # of a merge: the mean weight of the links that could join the two groups


class Links(NamedTuple):
    """Weighted links between words, which are numbered through all languages."""

    source: Ints
    target: Ints
    weight: Floats  # a confidence, from 0 to 1

    def where(self, keep: np.ndarray) -> "Links":
        """The links at these positions, or where this mask is true."""
        return Links(self.source[keep], self.target[keep], self.weight[keep])


class Concepts(NamedTuple):
    """One entry for each word that is in a concept, by rising word number."""

    word: Ints
    concept: Ints  # the number of one of its words
    support: Floats


def agreed(forward: Links, backward: Links | None) -> Links:
    """One-to-one links from each word's first choice, in one direction or in both."""
    if backward is None:  # a target then chooses the source that is surest of it
        surest = np.argsort(-forward.weight, kind="stable")
        return forward.where(surest[np.unique(forward.target[surest], return_index=True)[1]])
    there = forward.source.astype(np.int64) << 32 | forward.target
    back = backward.target.astype(np.int64) << 32 | backward.source
    _, own, other = np.intersect1d(there, back, assume_unique=True, return_indices=True)
    return forward.where(own)._replace(weight=(forward.weight[own] + backward.weight[other]) / 2)


def find_concepts(links: Links, language: Ints, compared: np.ndarray) -> Concepts:
    """Merge along the links, strongest first.

    `language` is each word's, and the symmetric `compared` marks the pairs of languages that have
    a dictionary. Only between those does a missing link count against a merge. A word's support is
    the mean weight of its links to the rest of its concept, with missing ones as 0.
    """
    if compared.sum() == 2:  # one pair's links are its concepts, which spares compiling `_merge`
        source, target, weight = links.where(links.weight >= MIN_STRENGTH)
        order = np.argsort(ends := np.r_[source, target])
        return Concepts(ends[order], np.tile(source, 2)[order], np.tile(weight, 2)[order])
    count = len(language)
    graph = scipy.sparse.csr_array((links.weight, (links.source, links.target)), (count, count))
    graph = graph + graph.T
    strong = links.where(links.weight >= MIN_STRENGTH)
    order = np.argsort(-strong.weight, kind="stable")
    arrays = (graph.indptr, graph.indices, graph.data, language, compared)
    concept, support = _merge(strong.source[order], strong.target[order], *arrays)
    words = np.flatnonzero(support).astype(np.int32)
    return Concepts(words, concept[words], support[words])


@numba.njit(cache=True)
def _merge(
    first: Ints,
    second: Ints,
    starts: Ints,
    neighbours: Ints,
    weights: Floats,
    language: Ints,
    compared: np.ndarray,
) -> tuple[Ints, Floats]:
    count = len(language)
    concept = np.arange(count).astype(np.int32)  # also the head of the list of its words
    following = np.full(count, -1, np.int32)

    def weigh(word: int, group: int) -> tuple[float, int, bool]:
        """The weight and the possible number of links, and whether its language is taken."""
        weight, possible, taken = 0.0, 0, False
        for at in range(starts[word], starts[word + 1]):
            if concept[neighbours[at]] == group:
                weight += weights[at]
        while group >= 0:
            possible += int(compared[language[word], language[group]])
            taken |= language[word] == language[group]
            group = following[group]
        return weight, possible, taken

    for link in range(len(first)):
        kept, joining = concept[first[link]], concept[second[link]]
        if kept == joining:
            continue
        total, expected, clash, word = 0.0, 0, False, joining
        while word >= 0 and not clash:
            weight, possible, clash = weigh(word, kept)
            total, expected, word = total + weight, expected + possible, following[word]
        if clash or total < MIN_STRENGTH * expected:
            continue
        word = joining
        while word >= 0:
            concept[word], last, word = kept, word, following[word]
        following[last], following[kept] = following[kept], joining

    support = np.zeros(count, np.float32)
    for member in range(count):
        weight, possible, _ = weigh(member, concept[member])
        support[member] = weight / max(possible, 1)
    return concept, support
