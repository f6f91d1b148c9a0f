"""Concepts: sets of words that translate each other. A word is in one for each of its senses."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from distbli.core.arrays import Floats, Ints
from distbli.lexicon.links import Links
from distbli.search.neighbours import THREADS

if TYPE_CHECKING:
    from distbli.lexicon.growing import Network, Tally

MIN_SEED = 0.5  # the weight of a link that can start a concept
# So many concepts grow at once. With more, more grow in vain, as another accounts for their seed.
_WAVE, _MOST_THREADS = 256, 8
_SOUGHT = 16 * _WAVE  # the seeds among which a wave is sought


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
    # The two directions of its link to the head, or of the head's to the next member. Without such
    # a link, both are `outgoing`.
    to_head: Floats
    from_head: Floats


def find_concepts(links: Links, language: Ints, compared: np.ndarray) -> Members:
    """Grow a concept from each strong link that no earlier concept accounts for.

    `language` is each word's, and the symmetric `compared` marks the pairs of languages that have
    a dictionary. Only between those does a missing link count against a word.
    """
    weight = links.weight()
    seeds = np.flatnonzero(weight >= MIN_SEED).astype(np.int32)
    source, target = links.source[seeds], links.target[seeds]
    rank = _head_ranks(np.concatenate([source, target]), language, compared)[language]
    is_from_head = rank[source] < rank[target]
    heads, partners = np.where(is_from_head, [source, target], [target, source])
    order = np.lexsort((-weight[seeds], rank[heads]))
    network = _by_word(links, weight, language, compared)
    members = _kept_members(seeds[order], heads[order], partners[order], network)
    with_head = links.where(members["head_link"])
    is_source, is_linked = with_head.source == members["word"], members["head_link"] >= 0
    to_head = np.where(is_source, with_head.forward, with_head.backward)
    from_head = np.where(is_source, with_head.backward, with_head.forward)
    return Members(
        concept=np.unique(members["seed"], return_inverse=True)[1].astype(np.int32),
        word=members["word"],
        is_first=members["is_first"],
        votes=members["votes"],
        strength=members["strength"].astype(np.float32),
        outgoing=members["outgoing"],
        to_head=np.where(is_linked, to_head, members["outgoing"]),
        from_head=np.where(is_linked, from_head, members["outgoing"]),
    )


def _by_word(links: Links, weight: Floats, language: Ints, compared: np.ndarray) -> "Network":
    from distbli.lexicon.growing import Network  # numba is slow to import

    # Links are numbered from 1 here, since a sparse matrix drops a 0. The sign tells the end.
    numbers = np.arange(1, len(weight) + 1, dtype=np.int32)
    by_source = csr_array((numbers, (links.source, links.target)), (len(language), len(language)))
    by_word = by_source - by_source.T
    link = np.abs(by_word.data) - 1
    return Network(
        starts=by_word.indptr.astype(np.int64),
        link=link,
        neighbour=by_word.indices.astype(np.int32, copy=False),
        weight=weight[link],
        incoming=np.where(by_word.data > 0, links.backward[link], links.forward[link]),
        language=language,
        compared=compared,
    )


def _kept_members(seeds: Ints, heads: Ints, partners: Ints, network: "Network") -> np.ndarray:
    """The `MEMBER` rows of the concepts that are kept, whatever the number of threads."""
    from distbli.lexicon import growing

    def grow(places: np.ndarray, tally: "Tally") -> tuple[np.ndarray, np.ndarray]:
        return growing.grow(heads[places], partners[places], network, joins_first_words, tally)

    tallies = [growing.Tally.empty(network) for _ in range(min(THREADS.get(), _MOST_THREADS))]
    is_accounted, joins_first_words = np.zeros((2, len(network.link) // 2), bool)
    found = [np.empty(0, growing.MEMBER)]
    with ThreadPoolExecutor(len(tallies)) as threads:
        for wave in _waves(seeds, is_accounted):
            shares = np.array_split(wave, len(tallies))
            grown = list(threads.map(grow, shares, tallies))  # before the masks change
            for places, (members, inner) in zip(shares, grown, strict=True):
                is_kept = growing.keep(seeds[places], inner, is_accounted, joins_first_words)
                found.append(members := members[is_kept[members["seed"]]])
                members["seed"] = places[members["seed"]]
    return np.concatenate(found)


def _waves(seeds: Ints, is_accounted: np.ndarray) -> Iterator[np.ndarray]:
    """The places of the next few seeds that are not accounted for, as the mask is by then."""
    start = 0
    while start < len(seeds):
        wave = start + np.flatnonzero(~is_accounted[seeds[start : start + _SOUGHT]])[:_WAVE]
        start = wave[-1] + 1 if len(wave) == _WAVE else start + _SOUGHT
        yield wave


def _head_ranks(ends: Ints, language: Ints, compared: np.ndarray) -> Ints:
    """Each language's turn to give heads, from the words at the `ends` of the strong links.

    Those with the most dictionaries go first. Among them the least inflected does, whose words
    each gather the most links.
    """
    links = np.bincount(language[ends], minlength=len(compared))
    words = np.bincount(language[np.unique(ends)], minlength=len(compared))
    order = np.lexsort((-links / np.maximum(words, 1), -compared.sum(axis=1)))
    return np.argsort(order).astype(np.int32)
