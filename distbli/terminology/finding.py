"""Finding the terms of a text: words and phrases that recur, and are typical of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from distbli.core.review import term_key
from distbli.terminology.concordance import Concordance
from distbli.terminology.keyness import keyness
from distbli.text.index import ATTACHED, PUNCTUATION, STARTS_LINE, IndexedText
from distbli.text.marks import MARKS
from distbli.text.spans import survey

_LONGEST = 5  # tokens of a term
_STOCK_PHRASE = 8  # longer runs are no terms, but up to this size they still hide their parts
_FEWEST = 2  # occurrences
_FRAGMENT = 0.75  # a phrase that stands in longer ones so often is only a part of those
_NESTED_WORTH = 0.25  # of an occurrence inside a longer term, against one that stands free
_PHRASE_BONUS = 2.0
_USUAL_SHARE = 0.1  # of a term's occurrences, that the form under which it is listed must have


@dataclass(frozen=True)
class _Runs:
    """Runs of `size` tokens. Those that differ at most in inflection have the same number."""

    size: int
    starts: np.ndarray
    numbers: np.ndarray  # for each start

    def where(self, kept: np.ndarray) -> "_Runs":
        """Those of a mask over the starts, numbered anew."""
        _, numbers = np.unique(self.numbers[kept], return_inverse=True)
        return _Runs(self.size, self.starts[kept], numbers)

    @cached_property
    def counts(self) -> np.ndarray:
        """For each number, its occurrences."""
        return np.bincount(self.numbers)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """For each number, the mean of a value that each start has."""
        return np.bincount(self.numbers, values) / self.counts

    def tokens(self, of_places: np.ndarray) -> np.ndarray:
        """A value that each place has, as (starts, size)."""
        return of_places[self.starts[:, None] + np.arange(self.size)]


class _Found(NamedTuple):
    score: float
    starts: np.ndarray
    size: int


def find_terms(concordances: Iterable[Concordance], most: int) -> list[str]:
    """The `most` telling terms of one language's texts, the best first, as they are printed.

    A term's scores add up, so one that a single language's text has comes after those of all.
    """
    scores: dict[str, float] = defaultdict(float)
    printed: dict[str, str] = {}
    keys: dict[str, str] = {}  # one for all forms of a term, as texts may list different ones
    for concordance in concordances:
        text, bases = concordance.source, concordance.base_forms
        for found in _best_runs(concordance, most):
            start = _plainest_place(text, found)
            term = text.printed(start, start + found.size)
            words = (text.words[base] for base in bases[text.ids[start : start + found.size]])
            key = keys.setdefault(term_key(term, text.language), " ".join(words))
            scores[key] += found.score
            printed.setdefault(key, term)
    return [printed[key] for key in sorted(scores, key=lambda key: (-scores[key], key))[:most]]


def _best_runs(concordance: Concordance, most: int) -> list[_Found]:
    """A run scores by its occurrences outside longer terms, times the keyness of its words."""
    text, typical = concordance.source, keyness(concordance)
    is_telling = (np.array(list(map(_is_word, text.words))) & ~typical.is_everyday)[text.ids]
    log_ratios = typical.log_ratios[text.ids]
    may_start, may_end = _edges(text, is_telling)
    # Of the longer terms that hold each place: where they end, and how often they occur.
    term_ends, term_counts = np.zeros((2, len(text.ids)), np.int64)
    found = []
    for runs in reversed(list(_recurring_runs(text, concordance.base_forms))):
        is_whole = may_start[runs.starts] & may_end[runs.starts + runs.size - 1]
        runs = runs.where(is_whole & runs.tokens(is_telling).any(axis=1))
        nested = runs.mean(term_ends[runs.starts] >= runs.starts + runs.size)
        is_term = (runs.counts >= _FEWEST) & (nested < _FRAGMENT)
        if runs.size == 1:  # a word that forms several terms is one itself
            largest = np.zeros(len(runs.counts), np.int64)
            np.maximum.at(largest, runs.numbers, term_counts[runs.starts])
            is_term = (runs.counts >= _FEWEST) & (largest < _FRAGMENT * runs.counts)
        starts = runs.starts[is_term[runs.numbers]]
        counts = runs.counts[runs.numbers[is_term[runs.numbers]]]
        for places in (starts + offset for offset in range(runs.size)):
            term_ends[places] = np.maximum(term_ends[places], starts + runs.size)
            term_counts[places] = np.maximum(term_counts[places], counts)
        if runs.size > _LONGEST or not is_term.any():
            continue

        worth = runs.counts * (1 - nested + _NESTED_WORTH * nested)
        telling = runs.tokens(is_telling)
        ratios = runs.mean(runs.tokens(log_ratios).mean(axis=1, where=telling))
        scores = np.sqrt(np.maximum(worth - 1, 0)) * ratios * _phrase_factors(text, runs, telling)
        found += _top(runs, np.where(is_term, scores, 0), most)
    return sorted(found, key=lambda run: -run.score)[:most]


def _phrase_factors(text: IndexedText, runs: _Runs, telling: np.ndarray) -> np.ndarray:
    """For each run, what it gains as a phrase.

    One with an everyday word in it gains only as far as its other words keep together: `quality
    of life` more than `patients with psoriasis`.
    """
    if runs.size == 1:
        return np.ones(len(runs.counts))
    commonest = text.counts[runs.tokens(text.ids)].max(axis=1, where=telling, initial=1)
    cohesion = np.minimum(runs.counts / runs.mean(commonest), 1)
    return _PHRASE_BONUS * np.where(runs.mean(telling.min(axis=1)) < 0.5, cohesion**0.25, 1)


def _top(runs: _Runs, scores: np.ndarray, most: int) -> list[_Found]:
    starts = runs.starts[np.argsort(runs.numbers, kind="stable")]
    bounds = np.r_[0, np.cumsum(runs.counts)]
    return [
        _Found(float(scores[number]), starts[bounds[number] : bounds[number + 1]], runs.size)
        for number in np.argsort(-scores, kind="stable")[:most].tolist()
        if scores[number] > 0
    ]


def _is_word(token: str) -> bool:
    """Whether a token is more than a number or a Latin letter."""
    return any(map(str.isalpha, token)) and not (len(token) == 1 and token.isascii())


def _edges(text: IndexedText, is_telling: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each place, whether a term may start there, and whether it may end there.

    It starts and ends in a telling word or in a hyphenated one, as `COVID-19`, and cuts none.
    """
    flags = text.tokens.flags
    has_hyphen = np.array([form[0] in MARKS["-"] for form in text.forms])[text.form_ids]
    is_tied = np.r_[has_hyphen, False] & (flags & (ATTACHED | PUNCTUATION) == ATTACHED)
    may_start = ~is_tied[:-1] & (is_telling | is_tied[1:])
    may_end = ~is_tied[1:] & (is_telling | is_tied[:-1])
    return may_start, may_end


def _recurring_runs(text: IndexedText, base_forms: np.ndarray) -> Iterator[_Runs]:
    """The runs of each size from 1 that recur, within a line and without punctuation."""
    flags, words = text.tokens.flags, base_forms[text.ids]
    starts = np.flatnonzero((flags[:-1] & PUNCTUATION == 0) & _in_new_lines(text))
    keys = words[starts]
    for size in range(1, _STOCK_PHRASE + 1):
        _, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
        recurs = counts[numbers] >= _FEWEST
        starts, numbers = starts[recurs], numbers[recurs]
        yield _Runs(size, starts, numbers)
        goes_on = flags[starts + size] & (STARTS_LINE | PUNCTUATION) == 0
        starts = starts[goes_on]
        keys = numbers[goes_on] << 32 | words[starts + size]


def _in_new_lines(text: IndexedText) -> np.ndarray:
    """For each place, whether its line is the first of its kind. A repeat shows nothing new."""
    offsets = text.line_offsets.tolist()
    first_lines: dict[bytes, int] = {}
    is_new = [
        first_lines.setdefault(text.ids[offsets[line] : offsets[line + 1]].tobytes(), line) == line
        for line in range(len(offsets) - 1)
    ]
    return np.repeat(is_new, np.diff(offsets))


def _plainest_place(text: IndexedText, found: _Found) -> int:
    """Where a term stands in its shortest usual form, and with its usual capitals."""
    by_form: dict[tuple[int, ...], list[int]] = {}
    for start in found.starts.tolist():
        by_form.setdefault(tuple(text.ids[start : start + found.size].tolist()), []).append(start)
    fewest = min(max(_USUAL_SHARE * len(found.starts), _FEWEST), max(map(len, by_form.values())))

    def oddness(form: tuple[int, ...]) -> tuple[int, int]:
        return sum(len(text.words[word]) for word in form), -len(by_form[form])

    form = min((form for form in by_form if len(by_form[form]) >= fewest), key=oddness)
    surveyed = survey(text, np.array(by_form[form][:1]), np.array([found.size]))
    return int(surveyed.usual_places[0])
