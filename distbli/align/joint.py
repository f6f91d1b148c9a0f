"""A pair's map from what its two languages have each learned with the hub.

Their words are joined through the hub's. Those pairs are as good as a start and three rounds of
refining make them, so the pair needs one search of its own, whose lists serve every later stage.
"""

import numpy as np

from distbli.align import contrastive
from distbli.align.finish import Learned, complete, prepare
from distbli.align.projection import Alignment, Projection
from distbli.align.refine import best_pairs, first_choices, pair_anew
from distbli.align.settings import Finishing
from distbli.core.arrays import Neighbours, Pairs, unit
from distbli.core.language import Language
from distbli.search import csls
from distbli.search.neighbours import Found

LEAST_WORDS = 10_000  # with fewer, a pair's own refining costs little, and a hub lacks many words
_SETTLING_ROUNDS = 2  # from pairs this good, the signal hardly rises after that


def hub_choices(
    language: Language, hub: Language, alignment: Alignment, settings: Finishing
) -> Found:
    """The first choices of a language's frequent words among the hub's, and the other way."""
    top = slice(settings.rounds[-1])
    x = unit(alignment.source.apply(language.words[top], language.vectors[top]))
    y = unit(alignment.target.apply(hub.words[top], hub.vectors[top]))
    return first_choices(csls.neighbours(x, y), language, hub, settings.spelling)


def joined(first: Found, second: Found) -> Pairs:
    """Pairs of two languages from their `hub_choices`. Each is as sure as its weaker half."""

    def onwards(own: Found, other: Found) -> Neighbours:
        at = own.forward.rows[:, 0]
        scores = np.minimum(own.forward.scores, other.backward.scores[at])
        return Neighbours(other.backward.rows[at], scores)

    return best_pairs(Found(onwards(first, second), onwards(second, first)))


def learn_through_hub(
    source: Language, target: Language, first: Found, second: Found, settings: Finishing
) -> Learned:
    """Like `finish.learn`, from the `hub_choices` of the source and of the target."""
    words = settings.rounds[-1]
    prepared, task = prepare(source, target, Pairs.of([], []), settings, words)
    pairs = pair_anew(task, joined(first, second), words)
    maps = task.fit(pairs)
    if settings.contrastive:
        maps = contrastive.tune(task.x, task.y, maps, pairs, task.shortlists, in_one_step=True)
    sides = list(map(Projection.unmeasured, prepared, maps))
    if max(len(source.words), len(target.words)) <= words:
        x, y = unit(task.x @ maps.source), unit(task.y @ maps.target)
        near = task.shortlists.nearest_both_ways(x, y, csls.NEIGHBOURS)
        sides = list(map(Projection.measured, sides, near))
    return Learned(sides[0], sides[1], pairs, _SETTLING_ROUNDS)


def finish_through_hub(
    source: Language,
    target: Language,
    first: Found,
    second: Found,
    settings: Finishing,
    chance: float,
) -> Alignment:
    """Like `finish.finish`, from the `hub_choices` of the source and of the target."""
    learned = learn_through_hub(source, target, first, second, settings)
    return complete(source, target, learned, chance)
