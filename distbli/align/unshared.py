"""Whether a map also holds for the words that two tables do not share.

The table of a small language often holds many English words. They match those of an English
table, and can give a good signal to a map under which every other word is wrong.
"""

import numpy as np

from distbli.align import signal
from distbli.align.projection import Alignment
from distbli.align.verdict import Unshared
from distbli.align.witnesses import shared_words
from distbli.core.arrays import Floats, Pairs, unit
from distbli.core.language import Language
from distbli.search import csls


def measure(source: Language, target: Language, alignment: Alignment) -> Unshared:
    """The alignment's signal, counting only each side's unshared words."""
    # As for the signal, a rotation stands in for the map, which could learn wrong pairs by heart.
    rotation = signal.rotation_of(source, target, _mutual_pairs(source, target, alignment))
    x, y = unit(source.top(signal.WORDS) @ rotation), target.top(signal.WORDS)
    forward, backward = csls.first_choices(csls.neighbours(x, y))

    namesakes, _ = shared_words(source, target)
    namesakes = namesakes.where(np.minimum(namesakes.source, namesakes.target) < signal.WORDS)
    rotated = unit(source.normalised(namesakes.source) @ rotation)
    cosines = _cosines(rotated, target.normalised(namesakes.target))
    in_source = _is_unshared(_cosines(x, y[forward.rows[:, 0]]), namesakes, cosines)
    in_target = _is_unshared(_cosines(y, x[backward.rows[:, 0]]), namesakes.reversed(), cosines)
    if not (in_source.any() and in_target.any()):
        return Unshared(share=0.0, signal=0.0)
    of_all = (forward.scores.mean() + backward.scores.mean()) / 2
    of_unshared = min(forward.scores[in_source].mean(), backward.scores[in_target].mean())
    share = min(in_source.mean(), in_target.mean())
    return Unshared(float(share), float(alignment.signal * of_unshared / of_all))


def _mutual_pairs(source: Language, target: Language, alignment: Alignment) -> Pairs:
    """The frequent words that are each other's first choice among those, under the map."""
    first, second = alignment.source, alignment.target
    if first.lists and second.lists:
        targets, sources = (
            lists.first_choices(signal.WORDS) for lists in (first.lists, second.lists)
        )
        words = np.flatnonzero((targets >= 0) & (sources[targets] == np.arange(len(targets))))
        return Pairs.of(words, targets[words])
    x, y = first.top(source, signal.WORDS), second.top(target, signal.WORDS)
    return csls.mutual_pairs(csls.first_choices(csls.neighbours(x, y)))


def _is_unshared(best_cosines: Floats, namesakes: Pairs, cosines: Floats) -> np.ndarray:
    """A mask of one side's frequent words, given the cosine of each to its first choice.

    A word is shared if its namesake is frequent too, or is nearer than its first choice. Having a
    rare namesake is not enough, as a large table of any language holds most English words.
    """
    is_frequent = namesakes.source < len(best_cosines)
    rows, other_rows = namesakes.where(is_frequent)
    is_shared = (other_rows < signal.WORDS) | (cosines[is_frequent] > best_cosines[rows])
    mask = np.ones(len(best_cosines), bool)
    mask[rows[is_shared]] = False
    return mask


def _cosines(x: Floats, y: Floats) -> Floats:
    return np.einsum("ij,ij->i", x, y)
