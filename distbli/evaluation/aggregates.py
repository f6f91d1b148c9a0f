"""Means over directions and seeds, and differences between configs.

A direction's score is its mean over seeds. An unaligned result counts with the score it got, and
an error with 0 wherever another result shows that its direction can be scored.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import TypeVar

from distbli.core.directions import Direction
from distbli.evaluation.bootstrap import cluster_interval, stratified_interval

MIN_CLUSTERS = 5  # a bootstrap of fewer language pairs is far too narrow

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
ByDirection = dict[Direction, float]


@dataclass(frozen=True)
class Outcome:
    """One result, with its value of the measure in question."""

    config: str
    seed: int
    direction: Direction
    status: str
    value: float | None
    test_words: int | None = None  # behind the value, if it is a score against gold
    coverage: float | None = None


@dataclass(frozen=True)
class Mean:
    """One config's counts of results, and its mean of a measure over directions."""

    config: str
    pairs: int  # directions that have a result
    seeds: int
    aligned: float  # the share of its results
    errors: int
    scored: int  # directions in `mean`
    mean: float | None
    seed_sd: float | None  # of the seeds' means, on the directions that every seed has
    shared: int  # directions that every scored config has
    shared_mean: float | None
    coverage: float | None  # the mean over the results that were tested against gold
    shared_coverage: float | None
    shared_words: int  # the test words behind `shared_mean`


@dataclass(frozen=True)
class Difference:
    """The mean of `config` minus that of `other` where both were scored, with a 95% interval."""

    config: str
    other: str
    pairs: int
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    resampled: str | None = None  # "language pairs" or "words"
    n_resampled: int | None = None


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """The items in lists by their `key`, in the order in which they came."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def with_failures(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The outcomes, with 0 as the value of each error whose direction another outcome scores."""
    scorable = {one.direction for one in outcomes if one.value is not None}
    return [
        replace(one, value=0.0) if one.status == "error" and one.direction in scorable else one
        for one in outcomes
    ]


def direction_scores(outcomes: Iterable[Outcome]) -> dict[str, ByDirection]:
    """For each config with a value, the mean over seeds of each of its directions."""
    values: dict[str, dict[Direction, list[float]]] = defaultdict(lambda: defaultdict(list))
    for one in outcomes:
        if one.value is not None:
            values[one.config][one.direction].append(one.value)
    return {
        config: {direction: fmean(seeds) for direction, seeds in own.items()}
        for config, own in values.items()
    }


def shared_keys(mappings: Iterable[Mapping[K, object]]) -> list[K]:
    """The keys that all the mappings have, in the order of the first."""
    first, *others = list(mappings) or [{}]
    return [key for key in first if all(key in other for other in others)]


def known_mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are not None; None if there are none."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _mean(scores: ByDirection, directions: Iterable[Direction]) -> float | None:
    values = [scores[direction] for direction in directions if direction in scores]
    return fmean(values) if values else None


def _seed_sd(outcomes: Sequence[Outcome]) -> float | None:
    seeds = [
        {one.direction: one.value for one in own if one.value is not None}
        for own in grouped(outcomes, lambda one: one.seed).values()
    ]
    seeds = [scores for scores in seeds if scores]
    if len(seeds) < 2 or not (shared := shared_keys(seeds)):
        return None
    return stdev(fmean(scores[direction] for direction in shared) for scores in seeds)


def means(outcomes: Sequence[Outcome]) -> list[Mean]:
    """A `Mean` for each config, best first: by the directions that all share, then by its own."""
    scores = direction_scores(outcomes)
    shared = shared_keys(scores.values())
    is_shared = set(shared)
    found = []
    for config, results in grouped(outcomes, lambda one: one.config).items():
        own = scores.get(config, {})
        tested = [outcome for outcome in results if outcome.test_words]
        shared_tests = [outcome for outcome in tested if outcome.direction in is_shared]
        words = {outcome.direction: outcome.test_words or 0 for outcome in shared_tests}
        found.append(
            Mean(
                config,
                pairs=len({one.direction for one in results}),
                seeds=len({one.seed for one in results}),
                aligned=fmean(one.status == "aligned" for one in results),
                errors=sum(one.status == "error" for one in results),
                scored=len(own),
                mean=_mean(own, own),
                seed_sd=_seed_sd(results),
                shared=len(shared) if own else 0,
                shared_mean=_mean(own, shared),
                coverage=known_mean(outcome.coverage for outcome in tested),
                shared_coverage=known_mean(outcome.coverage for outcome in shared_tests),
                shared_words=sum(words.values()),
            )
        )
    found.sort(key=lambda m: (not m.scored, -(m.shared_mean or 0), -(m.mean or 0), m.config))
    return found


def leaders(ranking: Sequence[Mean], differences: Iterable[Difference]) -> list[Mean]:
    """The first of the `ranking`, and every config that it does not clearly beat.

    A clear lead has a 95% interval above 0, and is larger than either config's spread over seeds.
    """
    first, *others = ranking
    leads = {gap.other: gap for gap in differences if gap.config == first.config}

    def is_beaten(other: Mean) -> bool:
        lead = leads[other.config]
        spread = max(first.seed_sd or 0, other.seed_sd or 0)
        return (lead.low or 0) > 0 and (lead.difference or 0) > spread

    return [first, *(other for other in others if other.scored and not is_beaten(other))]


def difference(
    config: str,
    other: str,
    scores: Mapping[str, ByDirection],
    word_scores: Callable[[str, Direction], Mapping[str, float]],
) -> Difference:
    """The mean difference of two configs' `scores`, with a paired bootstrap interval.

    A language pair's two directions often share one alignment, so they are drawn together. With too
    few language pairs, the `word_scores` of the words that both configs were tested on are drawn
    instead. The difference then says nothing of other languages.
    """
    own, theirs = scores.get(config, {}), scores.get(other, {})
    gaps = {pair: own[pair] - theirs[pair] for pair in shared_keys([own, theirs])}
    if not gaps:
        return Difference(config, other, 0)
    plain = Difference(config, other, len(gaps), fmean(gaps.values()))
    clusters = [[gaps[pair] for pair in both] for both in grouped(gaps, frozenset).values()]
    if len(clusters) >= MIN_CLUSTERS:
        low, high = cluster_interval(clusters)
        unit, count = "language pairs", len(clusters)
        return replace(plain, low=low, high=high, resampled=unit, n_resampled=count)
    sides = ((word_scores(config, pair), word_scores(other, pair)) for pair in sorted(gaps))
    strata = [[a[word] - b[word] for word in shared_keys([a, b])] for a, b in sides]
    if not all(strata):
        return plain
    mean, (low, high) = fmean(map(fmean, strata)), stratified_interval(strata)
    return Difference(config, other, len(gaps), mean, low, high, "words", sum(map(len, strata)))
