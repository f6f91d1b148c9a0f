"""Concept ids that survive a new language.

A concept is numbered after one of its words, its anchor, so two runs agree wherever they have the
same anchor. One that an earlier lexicon already had keeps its number, whatever its anchor is now.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distbli.core.arrays import Ints

SLOTS = 1024  # ids for each frequency rank; a language's name picks one of them
FIRST_GLOSSARY_ID = 2_000_000_000  # so that no later concept of a run gets the id of a glossary's


def anchor_ids(
    concept: Ints, language: Ints, rank: Ints, names: Sequence[str], anchor_language: int | None
) -> Ints:
    """An id for each concept, rising with its anchor's frequency rank. Two may be equal.

    The arrays have an entry for each word of each concept, and `concept` counts from 0. The anchor
    is the word of `anchor_language`, and otherwise the one that is most frequent in its language.
    """
    slots = np.array([zlib.crc32(name.encode()) % SLOTS for name in names], np.int64)
    ids = rank.astype(np.int64) * SLOTS + slots[language]
    order = np.lexsort((ids, language != anchor_language, concept))
    anchors = order[np.unique(concept[order], return_index=True)[1]]
    return (ids[anchors] % (FIRST_GLOSSARY_ID // 2)).astype(np.int32)


class Membership(NamedTuple):
    """A row for each word of each concept."""

    concept: Ints
    word: Ints


def lasting_ids(wanted: Ints, now: Membership, earlier: Membership, used: Ints) -> Ints:
    """A distinct id for each concept: an earlier one's, or else the first free one from `wanted`.

    The concepts of `now` count from 0, and those of `earlier` are ids. An id goes to the concept
    with most of its words, if those are two or the anchor. No other concept gets any of the ids
    that were `used`.
    """
    from scipy.sparse import csr_array  # slow to import, and an export needs only the constants

    earlier_ids, earlier_concept = np.unique(earlier.concept, return_inverse=True)
    words = max(now.word.max(initial=0), earlier.word.max(initial=0)) + 1
    holds = csr_array((np.ones_like(now.word), (now.concept, now.word)), (len(wanted), words))
    was_in = csr_array(
        (np.ones_like(earlier.word), (earlier.word, earlier_concept)), (words, len(earlier_ids))
    )
    overlap = (holds @ was_in).tocoo()
    heirs, ids, shared = overlap.row, earlier_ids[overlap.col], overlap.data
    same_anchor = wanted[heirs] == ids
    sizes = np.bincount(now.concept)[heirs]  # of two that hold all its words, the smaller is nearer
    claims = np.flatnonzero((shared > 1) | same_anchor)
    claims = claims[np.lexsort((sizes[claims], ~same_anchor[claims], -shared[claims]))]
    found, taken = [-1] * len(wanted), set()
    for heir, number in zip(heirs[claims].tolist(), ids[claims].tolist(), strict=True):
        if found[heir] < 0 and number not in taken:
            found[heir] = number
            taken.add(number)
    taken.update(used.tolist())
    for at, number in enumerate(wanted.tolist()):
        if found[at] < 0:
            while number in taken:
                number += 1
            found[at] = number
            taken.add(number)
    return np.array(found, np.int32)
