"""Concepts: sets of words, one for each language, that translate each other."""

import numpy as np
from scipy.sparse import csr_array

from distbli.core.arrays import Ints
from distbli.lexicon.links import Links

MIN_WEIGHT = 0.5  # of a link that can start a merge


def find_concepts(links: Links, language: Ints, compared: np.ndarray) -> Ints:
    """Group the words into concepts, and return for each word the number of its group's head.

    A word without a concept is its own head.
    Groups of words merge along the links, strongest first. `language` is each word's, and the
    symmetric `compared` marks the pairs of languages that have a dictionary. Only between those
    does a missing link count against a merge.
    """
    strong = links.where(links.weight >= MIN_WEIGHT)
    first, second, _ = strong.where(np.argsort(-strong.weight, kind="stable"))
    count = len(language)
    if compared.sum() == 2:  # spares loading numba
        return _matched(first, second, count)
    from distbli.lexicon.merging import merge

    del strong
    graph = csr_array((links.weight, (links.source, links.target)), (count, count))
    graph = graph + graph.T
    return merge(first, second, graph.indptr, graph.indices, graph.data, language, compared)


def _matched(first: Ints, second: Ints, count: int) -> Ints:
    """The concepts of just two languages: each link, in order, whose words are both free."""
    concept, taken = np.arange(count, dtype=np.int32), set[int]()
    for link in zip(first.tolist(), second.tolist(), strict=True):
        if taken.isdisjoint(link):
            taken.update(link)
            concept[link[1]] = link[0]
    return concept
