"""A word's support: the estimated chance that it translates the first words of its concept.

A small network gives it. jobs/tools/ranker/fit_support.py writes that to support.json.
"""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.lexicon.concepts import Members
from distbli.lexicon.links import Words
from distbli.rank.network import Network

MIN_FURTHER = 0.4  # a wide table shows no support for a further word, so it needs a fair one
_FURTHER_SHARE = 0.99  # of its first word's support, at most: the best word has the highest
_SUREST = 0.995
_BLOCK_ROWS = 1 << 14


@cache
def _network() -> Network:
    return Network.of(json.loads((files("distbli.lexicon") / "support.json").read_bytes()))


def support(members: Members, words: Words, compared: np.ndarray) -> Floats:
    """Each member's support, from 0 to 1. `compared` marks the languages with a dictionary."""
    columns, odds = evidence(members, words, compared), np.empty(len(members.word), np.float32)
    for start in range(0, len(odds), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        odds[rows] = _network()({name: columns[name][rows] for name in columns}, odds[rows].shape)
    chance = 1 / (1 + np.exp(-odds))
    limit = _FURTHER_SHARE * chance[first_words(members, words)]
    return np.where(members.is_first, chance, np.minimum(chance, limit))


def first_words(members: Members, words: Words) -> np.ndarray:
    """For each member, the row of the first word of its language in its concept."""
    return _earliest_alike(members.concept, words.language[members.word])


def evidence(members: Members, words: Words, compared: np.ndarray) -> dict[str, Floats]:
    """What speaks for and against each member, as named columns.

    One support serves a word that is looked up, and one that is given as a translation. So each
    direction of its links is a column, and so is how well the other languages agree.
    """
    concept, outgoing = members.concept, members.outgoing
    head = np.searchsorted(concept, concept)  # the row of each member's
    is_head = head == np.arange(len(concept))
    first = first_words(members, words)
    spelling = words.spelling[members.word]
    alike = _earliest_alike(concept, spelling)
    is_translation = members.is_first & ~is_head
    translations = np.bincount(concept, is_translation)[concept]
    partners = compared.sum(axis=1)[words.language[members.word[head]]]

    def mean_of_translations(values: Floats) -> np.ndarray:
        return np.bincount(concept, np.where(is_translation, values, 0))[concept] / translations

    columns = {
        "first": members.is_first,
        "head": is_head,
        # Its own links
        "strength": _log_odds(members.strength),
        "outgoing": _log_odds(outgoing),
        "to_head": _log_odds(members.to_head),
        "from_head": _log_odds(members.from_head),
        "alone": 1 / members.votes,
        "better_elsewhere": _highest(members.word, outgoing) - outgoing,
        # Its spelling. The head's counterpart is the word that joined it first.
        "copied": (np.bincount(alike)[alike] - 1) / translations,
        "copies_head": spelling == spelling[np.where(is_head, head + 1, head)],
        # The words of its language in the concept, which cannot have more support than the first
        "forms": np.log(np.bincount(first)[first]),
        "surest_form": _log_odds(_highest(first, outgoing)),
        # The whole concept
        "filled": np.minimum(translations / partners, 1),
        "mean_strength": _log_odds(mean_of_translations(members.strength)),
        "mean_from_head": _log_odds(mean_of_translations(members.from_head)),
        "surest_to_head": _log_odds(_highest(concept, members.to_head)),
    }
    return {name: np.asarray(column, np.float32) for name, column in columns.items()}


def _earliest_alike(concept: Ints, value: Ints) -> np.ndarray:
    """For each member, the row of the earliest one of its concept that has the same value."""
    codes = concept.astype(np.int64) << 32 | value
    _, rows, group = np.unique(codes, return_index=True, return_inverse=True)
    return rows[group]


def _highest(group: Ints, chance: Floats) -> Floats:
    """For each row, the highest chance of its group."""
    highest = np.zeros(group.max(initial=0) + 1, np.float32)
    np.maximum.at(highest, group, chance)
    return highest[group]


def _log_odds(chance: np.ndarray) -> np.ndarray:
    chance = chance.clip(1 - _SUREST, _SUREST)
    return np.log(chance / (1 - chance))  # as scipy.special is slow to import
