"""A pair's map from what its two languages have each learned with the hub.

Their words are joined through the hub's. Those pairs are as good as a start and three rounds of
refining make them, so the pair needs one search of its own, whose lists serve every later stage.
"""

import numpy as np

from distbli.align.finish import Learned, complete, fitted, prepare
from distbli.align.projection import Alignment
from distbli.align.refine import best_pairs, first_choices, pair_anew
from distbli.align.settings import Finishing
from distbli.core.arrays import Neighbours, Pairs
from distbli.core.language import Language
from distbli.search import csls
from distbli.search.neighbours import Found


def hub_choices(
    language: Language, hub: Language, alignment: Alignment, settings: Finishing
) -> Found:
    """The first choices of a language's frequent words among the hub's, and the other way."""
    x = alignment.source.top(language, settings.rounds[-1])
    y = alignment.target.top(hub, settings.rounds[-1])
    return first_choices(csls.neighbours(x, y), language, hub, settings.spelling)


def rough_chance(first: float, second: float) -> float:
    """A pair's chance level from that of each language with itself. It can be 7% off."""
    return float(np.sqrt(first * second))


def joined(first: Found, second: Found) -> Pairs:
    """Pairs of two languages from their `hub_choices`. Each is as sure as its weaker half."""

    def onwards(source: Found, target: Found) -> Neighbours:
        hub_words = source.forward.rows[:, 0]
        scores = np.minimum(source.forward.scores, target.backward.scores[hub_words])
        return Neighbours(target.backward.rows[hub_words], scores)

    return best_pairs(Found(onwards(first, second), onwards(second, first)))


def learn_joined(
    source: Language, target: Language, first: Found, second: Found, settings: Finishing
) -> Learned:
    """Like `finish.learn`, from the `hub_choices` of the source and of the target."""
    words = settings.rounds[-1]
    prepared, task = prepare(
        source, target, Pairs.of([], []), settings, words, params=None, quick=True
    )
    return fitted(task, prepared, pair_anew(task, joined(first, second), words), quick=True)


def finish_joined(
    source: Language,
    target: Language,
    first: Found,
    second: Found,
    settings: Finishing,
    chance: float,
) -> Alignment:
    """Like `finish.finish`, from both languages' `hub_choices` and their `rough_chance`."""
    learned = learn_joined(source, target, first, second, settings)
    return complete(source, target, learned, chance, is_rough=True)
