"""A pair's map from what its two languages have each learned with the hub.

How each goes with the hub's axes says how they go with each other. That map is as good as a start
and three rounds of refining make it, so the pair needs one search, whose lists serve every later
stage and the dictionary.
"""

from dataclasses import dataclass

import numpy as np

from distbli.align.finish import Learned, complete, fitted, prepare
from distbli.align.maps import Maps, svd, whitening
from distbli.align.projection import Alignment
from distbli.align.refine import best_pairs, first_choices, pair_anew
from distbli.align.settings import Finishing
from distbli.core.arrays import Floats, Pairs
from distbli.core.language import Language
from distbli.search import csls
from distbli.search.neighbours import Found


@dataclass(frozen=True)
class Half:
    """What a language brings to each of its joined maps."""

    whitening: Floats  # of its prepared vectors
    correlations: Floats  # of its whitened axes with the hub's, over words and their translations


def half_of(language: Language, hub: Language, alignment: Alignment, settings: Finishing) -> Half:
    """The language's `Half`, from the frequent words that its map with the hub pairs."""
    words, first, second = settings.rounds[-1], alignment.source, alignment.target
    x = first.preparation.apply(language.words[:words], language.vectors[:words])
    y = second.preparation.apply(hub.words[:words], hub.vectors[:words])
    if first.lists and second.lists:
        every = slice(None)
        found = Found(first.best_targets(every, second), second.best_targets(every, first))
    else:
        found = csls.neighbours(first.top(language, words), second.top(hub, words))
    pairs = best_pairs(first_choices(found, language, hub, settings.spelling))
    paired = x[pairs.source]
    # The hub is whitened over all its words, so that every language meets the same axes.
    white_x, white_y = whitening(paired), whitening(y) * np.float32(np.sqrt(len(y) / pairs.size))
    return Half(white_x, white_x.T @ (paired.T @ y[pairs.target]) @ white_y)


def rough_chance(first: float, second: float) -> float:
    """A pair's chance level from that of each language with itself. It can be 7% off."""
    return float(np.sqrt(first * second))


def joined(first: Half, second: Half) -> Maps:
    """The `reweighted` maps of two languages, as far as the hub explains what they share."""
    u, through_hub, vt = svd(first.correlations @ second.correlations.T)
    weights = np.sqrt(through_hub)  # each is a product of two correlations
    return Maps(first.whitening @ (u * weights), second.whitening @ (vt.T * weights))


def learn_joined(
    source: Language, target: Language, first: Half, second: Half, settings: Finishing
) -> Learned:
    """Like `finish.learn`, from the `Half` of the source and that of the target."""
    words = settings.rounds[-1]
    prepared, task = prepare(
        source, target, Pairs.of([], []), settings, words, params=None, quick=True
    )
    return fitted(task, prepared, pair_anew(task, joined(first, second), words))


def finish_joined(
    source: Language,
    target: Language,
    first: Half,
    second: Half,
    settings: Finishing,
    chance: float,
) -> Alignment:
    """Like `finish.finish`, from both languages' `Half` and their `rough_chance`."""
    learned = learn_joined(source, target, first, second, settings)
    return complete(source, target, learned, chance, is_rough=True)
