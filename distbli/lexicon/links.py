"""Links between words that may translate each other, from the dictionaries of one pair."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from distbli.core.arrays import Floats, Ints
from distbli.core.markup import is_word

RANKS = 3  # of each dictionary, so that a word whose first choice is taken can fill another gap
MIN_WEIGHT = 0.05
_STRAY_RARITY = np.log(5)
_REAL_WEIGHT, _SURE_WEIGHT = 0.3, 0.75


class Words(NamedTuple):
    """What is known of each word. Words are numbered through all languages."""

    language: Ints
    rank: Ints  # by frequency in its language, from 0
    spelling: Ints  # equal for words that are written alike

    def rarity(self, words: Ints) -> Floats:
        """The log of these words' frequency ranks, softened for the commonest."""
        return np.log(self.rank[words] + 20, dtype=np.float32)


class Links(NamedTuple):
    """Weighted links between words."""

    source: Ints
    target: Ints
    weight: Floats  # a confidence, from 0 to 1

    def where(self, keep: np.ndarray) -> "Links":
        """The links at these positions, or where this mask is true."""
        return Links(self.source[keep], self.target[keep], self.weight[keep])

    def reversed(self) -> "Links":
        """The same links from target to source."""
        return Links(self.target, self.source, self.weight)

    @classmethod
    def joined(cls, parts: Iterable["Links"]) -> "Links":
        """The links of all parts, in their order."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def is_term(word: str) -> bool:
    """Whether a token has a letter and is no markup. Punctuation and numerals are no concepts."""
    return word.isalpha() or (is_word(word) and any(map(str.isalpha, word)))


def agreed(forward: Links, backward: Links | None) -> Links:
    """A link for each two words, with their mean confidence in the pair's one or two directions."""
    if backward is not None and (len(forward.weight) or len(backward.weight)):
        both = Links.joined([forward, backward.reversed()])
        summed = coo_array((both.weight / 2, (both.source, both.target))).tocsr().tocoo()
        forward = Links(summed.row.astype(np.int32), summed.col.astype(np.int32), summed.data)
    return forward.where(forward.weight >= MIN_WEIGHT)


def strays(links: Links, words: Words) -> Ints:
    """The words of one pair that are only quoted from its other language, as "with" in German.

    Such a word is linked to its own spelling, which is far commoner over there. Unlike with a name
    or a loanword, the link is in doubt, or that word also has a commoner translation.
    """
    found = []
    for way in (links, links.reversed()):
        is_copy = words.spelling[way.source] == words.spelling[way.target]
        copy, home, weight = way.where(is_copy)
        translated = way.where(~is_copy & (way.weight >= _REAL_WEIGHT))
        commonest = np.full(len(words.rank), np.iinfo(np.int32).max, np.int32)
        np.minimum.at(commonest, translated.target, words.rank[translated.source])
        is_rare = words.rarity(copy) - words.rarity(home) >= _STRAY_RARITY
        is_doubtful = (weight >= _REAL_WEIGHT) & (weight < _SURE_WEIGHT)
        found.append(copy[is_rare & (is_doubtful | (commonest[home] < words.rank[copy]))])
    return np.concatenate(found)


def without_copied(links: Links, words: Words, is_stray: np.ndarray) -> Links:
    """The links but for those from a stray to its own spelling, in whichever language."""
    is_copy = words.spelling[links.source] == words.spelling[links.target]
    return links.where(~(is_copy & (is_stray[links.source] | is_stray[links.target])))
