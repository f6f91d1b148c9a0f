"""Concepts: sets of words that translate each other. A word is in one for each of its senses."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from distbli.core.arrays import Floats, Ints
from distbli.lexicon.links import Links

MIN_SEED = 0.5  # the weight of a link that can start a concept


class Members(NamedTuple):
    """A row for each word of each concept, in the order in which they joined.

    A concept starts from its head, which stays the only word of its language. Each other language
    has a first word, and may have further ones. A word is judged by the first words before it, as
    far as their languages were compared with its own.
    """

    concept: Ints  # from 0
    word: Ints
    is_first: np.ndarray
    votes: Ints  # of those that judged it
    strength: Floats  # the mean weight of its links to them
    outgoing: Floats  # its mean confidence that it translates to them


def find_concepts(links: Links, language: Ints, compared: np.ndarray) -> Members:
    """Grow a concept from each strong link that no earlier concept accounts for.

    `language` is each word's, and the symmetric `compared` marks the pairs of languages that have
    a dictionary. Only between those does a missing link count against a word.
    """
    from distbli.lexicon.growing import Network, grow  # numba is slow to import

    weight = links.weight()
    seeds = np.flatnonzero(weight >= MIN_SEED)
    source, target = links.source[seeds], links.target[seeds]
    rank = _head_ranks(np.concatenate([source, target]), language, compared)[language]
    heads = np.where(rank[source] < rank[target], source, target)
    order = np.lexsort((-weight[seeds], rank[heads]))

    # Links are numbered from 1 here, since a sparse matrix drops a 0.
    numbers = np.arange(1, len(weight) + 1, dtype=np.int32)
    by_word = csr_array((numbers, (links.source, links.target)), (len(language), len(language)))
    by_word = by_word + by_word.T
    network = Network(
        links=links,
        weight=weight,
        starts=by_word.indptr.astype(np.int64),
        link=by_word.data - 1,
        language=language,
        compared=compared,
    )
    places, means = grow(seeds[order], heads[order], network)
    return Members(
        concept=np.unique(places[:, 0], return_inverse=True)[1].astype(np.int32),
        word=places[:, 1],
        is_first=places[:, 2] == 1,
        votes=places[:, 3],
        strength=means[:, 0],
        outgoing=means[:, 1],
    )


def _head_ranks(ends: Ints, language: Ints, compared: np.ndarray) -> Ints:
    """Each language's turn to give heads, from the words at the `ends` of the strong links.

    Those with the most dictionaries go first. Among them the least inflected does, whose words
    each gather the most links.
    """
    links = np.bincount(language[ends], minlength=len(compared))
    words = np.bincount(language[np.unique(ends)], minlength=len(compared))
    order = np.lexsort((-links / np.maximum(words, 1), -compared.sum(axis=1)))
    return np.argsort(order).astype(np.int32)
