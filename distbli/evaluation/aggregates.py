"""Means over directions and seeds, and differences between configs.

A direction's score is its mean over seeds. An unaligned result counts with the score it got, and
an error with 0 wherever another result shows that its direction can be scored.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean, stdev
from typing import TypeVar

from distbli.core.directions import Direction
from distbli.evaluation.bootstrap import cluster_interval, stratified_interval

MIN_CLUSTERS = 5  # a bootstrap of fewer language pairs is far too narrow
_ALL_DIFFERENCES = 6  # more configs are each compared with the best alone

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
ByDirection = dict[Direction, float]
WordScoresOf = Callable[[str, Direction], Mapping[str, float]]  # of a config in a direction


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
    scorable = {outcome.direction for outcome in outcomes if outcome.value is not None}
    return [
        replace(outcome, value=0.0)
        if outcome.status == "error" and outcome.direction in scorable
        else outcome
        for outcome in outcomes
    ]


def direction_scores(outcomes: Iterable[Outcome]) -> dict[str, ByDirection]:
    """For each config with a value, the mean over seeds of each of its directions."""
    values: dict[str, dict[Direction, list[float]]] = defaultdict(lambda: defaultdict(list))
    for outcome in outcomes:
        if outcome.value is not None:
            values[outcome.config][outcome.direction].append(outcome.value)
    return {
        config: {direction: fmean(seeds) for direction, seeds in by_direction.items()}
        for config, by_direction in values.items()
    }


def shared_keys(mappings: Iterable[Mapping[K, object]]) -> list[K]:
    """The keys that all the mappings have, in the order of the first."""
    first, *others = list(mappings) or [{}]
    return [key for key in first if all(key in other for other in others)]


def known_mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are not None; None if there are none."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def seed_sd(outcomes: Sequence[Outcome]) -> float | None:
    """The standard deviation of the seeds' means, on the directions that every seed has."""
    by_seed: dict[int, ByDirection] = defaultdict(dict)
    for outcome in outcomes:
        if outcome.value is not None:
            by_seed[outcome.seed][outcome.direction] = outcome.value
    if len(by_seed) < 2 or not (shared := shared_keys(by_seed.values())):
        return None
    return stdev(fmean(scores[direction] for direction in shared) for scores in by_seed.values())


def means(outcomes: Sequence[Outcome]) -> list[Mean]:
    """A `Mean` for each config, best first: by the directions that all share, then by its own."""
    scores = direction_scores(outcomes)
    shared = shared_keys(scores.values())
    is_shared = set(shared)
    found = []
    for config, results in grouped(outcomes, lambda outcome: outcome.config).items():
        by_direction = scores.get(config, {})
        tested = [outcome for outcome in results if outcome.test_words]
        shared_tests = [outcome for outcome in tested if outcome.direction in is_shared]
        words = {outcome.direction: outcome.test_words or 0 for outcome in shared_tests}
        found.append(
            Mean(
                config,
                pairs=len({outcome.direction for outcome in results}),
                seeds=len({outcome.seed for outcome in results}),
                aligned=fmean(outcome.status == "aligned" for outcome in results),
                errors=sum(outcome.status == "error" for outcome in results),
                scored=len(by_direction),
                mean=known_mean(by_direction.values()),
                seed_sd=seed_sd(results),
                shared=len(shared) if by_direction else 0,
                shared_mean=known_mean(map(by_direction.get, shared)),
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


def differences(
    ranking: Sequence[Mean], scores: Mapping[str, ByDirection], word_scores: WordScoresOf
) -> list[Difference]:
    """The difference of every two configs; of many, only that of the best from each other."""
    configs = [mean.config for mean in ranking if mean.scored]
    pairs = [(configs[0], other) for other in configs[1:]]
    if len(configs) <= _ALL_DIFFERENCES:
        pairs = list(combinations(configs, 2))
    return [_difference(config, other, scores, word_scores) for config, other in pairs]


def _difference(
    config: str, other: str, scores: Mapping[str, ByDirection], word_scores: WordScoresOf
) -> Difference:
    """The mean difference of two configs' `scores`, with a paired bootstrap interval.

    A language pair's two directions often share one alignment, so they are drawn together. With too
    few language pairs, the `word_scores` of the words that both configs were tested on are drawn
    instead. The difference then says nothing of other languages.
    """
    gaps = _gaps(scores[config], scores[other])
    plain = Difference(config, other, pairs=len(gaps), difference=known_mean(gaps.values()))
    clusters = [[gaps[pair] for pair in both] for both in grouped(gaps, frozenset).values()]
    if len(clusters) >= MIN_CLUSTERS:
        low, high = cluster_interval(clusters)
        unit, count = "language pairs", len(clusters)
        return replace(plain, low=low, high=high, resampled=unit, n_resampled=count)
    strata = [
        list(_gaps(word_scores(config, direction), word_scores(other, direction)).values())
        for direction in sorted(gaps)
    ]
    if not strata or not all(strata):
        return plain
    low, high = stratified_interval(strata)
    mean, count = fmean(map(fmean, strata)), sum(map(len, strata))
    return replace(plain, difference=mean, low=low, high=high, resampled="words", n_resampled=count)


def _gaps(first: Mapping[K, float], second: Mapping[K, float]) -> dict[K, float]:
    return {key: first[key] - second[key] for key in shared_keys([first, second])}


def suspects(outcomes: Iterable[Outcome]) -> list[tuple[str, int, int]]:
    """The languages that fail with most of several partners: (language, failed, tried).

    An error names its own cause, and a pair that any config aligns has usable input.
    """
    tried: dict[str, set[str]] = defaultdict(set)
    aligned: dict[str, set[str]] = defaultdict(set)
    for outcome in outcomes:
        for language, partner in (outcome.direction, outcome.direction[::-1]):
            if outcome.status != "error":
                tried[language].add(partner)
            if outcome.status == "aligned":
                aligned[language].add(partner)
    found = []
    for language, partners in sorted(tried.items()):
        failed = partners - aligned[language]
        if aligned[language]:  # as a common target, it is not to blame for those that never align
            failed = {partner for partner in failed if aligned[partner]}
        if len(partners) > 2 and 2 * len(failed) > len(partners):
            found.append((language, len(partners - aligned[language]), len(partners)))
    return found
