"""Links between words that may translate each other, from the dictionaries of one pair."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.core.markup import is_word

RANKS = 3  # of each dictionary, for a word's other senses and forms
MIN_CONFIDENCE = 0.05
_STRAY_RARITY, _CLEARLY_RARER = np.log(5), np.log(2)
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
    """Links between words, with the confidence of each direction."""

    source: Ints
    target: Ints
    forward: Floats  # that the source translates to the target
    backward: Floats

    def weight(self) -> Floats:
        """Both confidences in one, which leans to the higher.

        An inflected form is sure of its translation, although the way back prefers the base form.
        """
        return np.sqrt((self.forward**2 + self.backward**2) / 2)

    def where(self, keep: np.ndarray) -> "Links":
        """The links at these positions, or where this mask is true."""
        return Links(self.source[keep], self.target[keep], self.forward[keep], self.backward[keep])

    def reversed(self) -> "Links":
        """The same links from target to source."""
        return Links(self.target, self.source, self.backward, self.forward)

    @classmethod
    def joined(cls, parts: Iterable["Links"]) -> "Links":
        """The links of all parts, in their order."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def is_term(word: str) -> bool:
    """Whether a token has a letter and is no markup. Punctuation and numerals are no concepts."""
    return word.isalpha() or (is_word(word) and any(map(str.isalpha, word)))


def both_ways(there: Links, back: Links) -> Links:
    """A link for each two words, from the `forward` confidences of a pair's two dictionaries.

    A direction that does not list the two gives them 0.
    """
    listed = Links.joined([there, back.reversed()])
    codes = listed.source.astype(np.int64) << 32 | listed.target
    _, first, link = np.unique(codes, return_index=True, return_inverse=True)
    forward, backward = np.zeros((2, len(first)), np.float32)
    forward[link[: len(there.source)]] = there.forward
    backward[link[len(there.source) :]] = back.forward
    return Links(listed.source[first], listed.target[first], forward, backward)


def strays(links: Links, words: Words) -> Ints:
    """The words of one pair that are only quoted from its other language, as "with" in German.

    Such a word is linked to its own spelling, which is far commoner over there. Unlike with a name
    or a loanword, the link is in doubt, or that word also has a commoner translation.
    """
    found = []
    for way in (links, links.reversed()):
        is_copy = words.spelling[way.source] == words.spelling[way.target]
        mean = (way.forward + way.backward) / 2
        copy, home, weight = way.source[is_copy], way.target[is_copy], mean[is_copy]
        translated = way.where(~is_copy & (mean >= _REAL_WEIGHT))
        commonest = np.full(len(words.rank), np.iinfo(np.int32).max, np.int32)
        np.minimum.at(commonest, translated.target, words.rank[translated.source])
        is_rare = words.rarity(copy) - words.rarity(home) >= _STRAY_RARITY
        is_doubtful = (weight >= _REAL_WEIGHT) & (weight < _SURE_WEIGHT)
        found.append(copy[is_rare & (is_doubtful | (commonest[home] < words.rank[copy]))])
    return np.concatenate(found)


def without_copied(links: Links, words: Words, is_stray: np.ndarray) -> Links:
    """The links but for those from a stray to its own spelling, where that is a stray or commoner.

    English "portugal" is a stray beside Portuguese, and still the translation of the German word.
    """
    copies = np.flatnonzero(words.spelling[links.source] == words.spelling[links.target])
    is_kept = np.ones(len(links.source), bool)
    for way in (links.where(copies), links.where(copies).reversed()):
        is_rarer = words.rarity(way.source) - words.rarity(way.target) > _CLEARLY_RARER
        is_kept[copies[is_stray[way.source] & (is_stray[way.target] | is_rarer)]] = False
    return links.where(is_kept)
