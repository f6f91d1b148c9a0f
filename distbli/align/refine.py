"""Refine stages: from a start's pairs to many better ones."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from distbli.align.maps import Maps
from distbli.align.settings import Finishing
from distbli.align.starts import Attempt
from distbli.core import spelling
from distbli.core.arrays import Floats, Neighbours, Pairs
from distbli.core.language import Language
from distbli.search import csls
from distbli.search.neighbours import Found, nearest, pair_products, rescored

_SPELLING_WEIGHT = 0.3
_DROPPED_SHARE = 0.3
_CONVERGED = 1e-6


@dataclass(frozen=True)
class Task:
    """What a refine stage works on."""

    source: Language
    target: Language
    x: Floats  # the prepared vectors
    y: Floats
    seeds: Pairs  # the user's, which stay in every round
    settings: Finishing
    map_stage: Callable[[Floats, Floats], tuple[Floats, Floats]]
    is_quick: bool = False
    shortlists: csls.Shortlists = field(default_factory=csls.Shortlists)

    def fit(self, pairs: Pairs) -> Maps:
        """The maps that the method's map stage fits to these pairs."""
        if not self.is_quick:
            return Maps(*self.map_stage(self.x[pairs.source], self.y[pairs.target]))
        # The stages of a quick finish see only sums of products, so a weight does for a repeat.
        pairs, counts = pairs.distinct()
        x, y = self.x[pairs.source], self.y[pairs.target]
        weights = np.sqrt(counts, dtype=np.float32)[:, None]
        x *= weights
        y *= weights
        return Maps(*self.map_stage(x, y))


def none(task: Task, start: Attempt) -> Pairs:
    """The start's pairs as they are."""
    return start.pairs


def grow(task: Task, start: Attempt) -> Pairs:
    """Pairs from rounds that fit a map and pair the words anew by CSLS, over ever more words."""
    pairs = start.best_pairs.joined(task.seeds)
    rounds = task.settings.rounds
    for at, words in enumerate(rounds):
        # A last round that adds no words does without a search, unless its lists are to be the
        # dictionary's too.
        if at < len(rounds) - 1 or words != rounds[at - 1] or task.is_quick:
            task.shortlists.forget()
        pairs = pair_anew(task, task.fit(pairs), words)
        if at == 0:
            task.shortlists.forget()  # the start's few pairs give too poor a map
    return pairs


def pair_anew(task: Task, maps: Maps, words: int) -> Pairs:
    """One round of `grow`: the pairs that these maps give among the first `words` words."""
    x, y = task.x[:words], task.y[:words]
    x, y = (maps.leading(x) if task.is_quick else maps).apply(x, y)
    found = csls.neighbours(x, y, task.shortlists)
    first = first_choices(found, task.source, task.target, task.settings.spelling)
    choose = best_pairs if task.settings.spelling else csls.mutual_pairs
    return choose(first).joined(task.seeds)


def first_choices(found: Found, source: Language, target: Language, by_spelling: bool) -> Found:
    """Each word's best partner among the CSLS neighbours `found`, with or without spelling."""
    if by_spelling:
        forward = with_spelling(found.forward, source, target)
        found = Found(forward, with_spelling(found.backward, target, source))
    return csls.first_choices(found)


def with_spelling(found: Neighbours, source: Language, target: Language) -> Neighbours:
    """The same lists, with higher scores for words that are spelt alike."""
    from distbli.core.edit_distance import similarities  # the driver does without numba

    alike = similarities(
        source.spellings.take(slice(len(found.rows))), target.spellings, found.rows
    )
    return Neighbours(found.rows, found.scores + _SPELLING_WEIGHT * alike**2)


def best_pairs(first: Found) -> Pairs:
    """Every word with its first choice, but for the lowest scores. Mutual pairs count twice."""

    def confident(best: Neighbours) -> Pairs:
        scores = best.scores[:, 0]
        words = np.flatnonzero(scores >= np.quantile(scores, _DROPPED_SHARE))
        return Pairs.of(words, best.rows[words, 0])

    return confident(first.forward).joined(confident(first.backward).reversed())


def forward(task: Task, start: Attempt) -> Pairs:
    """Alternate the map and each source word's nearest target (Artetxe et al. 2017).

    With edit distance (Riley and Gildea 2018), a pair gains c·ln(2 − Levenshtein/longer length).
    """
    settings = task.settings.forward
    words = [np.array(side.words[: settings.words], object) for side in (task.source, task.target)]
    if settings.edit_distance:
        close = one_deletion_apart(*words)
        alike = spelling.similarity(words[0][close.source], words[1][close.target])
        bonus = settings.edit_weight * np.log1p(alike)
    pairs, previous = start.pairs, -np.inf
    sources = np.arange(len(words[0]))
    for _ in range(settings.max_rounds):
        maps = task.fit(pairs)
        x, y = task.x[: settings.words] @ maps.source, task.y[: settings.words] @ maps.target
        best = rescored(x, y, nearest(x, y, 3).forward.rows)
        targets, scores = best.rows[:, 0], best.scores[:, 0]
        if settings.edit_distance:
            boosted = pair_products(x, y, close) + bonus
            better = np.flatnonzero(boosted > scores[close.source])
            better = better[np.argsort(boosted[better], kind="stable")]  # the last write wins
            targets[close.source[better]] = close.target[better]
            scores[close.source[better]] = boosted[better]
        pairs, mean = Pairs.of(sources, targets).joined(task.seeds), scores.mean(dtype=np.float64)
        if mean - previous < _CONVERGED:
            break
        previous = mean
    return pairs


def one_deletion_apart(source: np.ndarray, target: np.ndarray) -> Pairs:
    """The rows of the words that become equal, and not empty, after at most one deletion each."""

    def shortened(word: str) -> set[str]:
        return {word[:at] + word[at + 1 :] for at in range(min(len(word), 64))} - {""} | {word}

    index = defaultdict(list)
    for row, word in enumerate(target):
        for form in shortened(word):
            index[form].append(row)
    found = [
        sorted({row for form in shortened(word) for row in index.get(form, ())}) for word in source
    ]
    sources = np.repeat(np.arange(len(found)), [len(rows) for rows in found])
    return Pairs.of(sources, [row for rows in found for row in rows])
