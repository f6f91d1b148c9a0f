"""Start stages: first pairs of two languages, each tried by self-learning."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from distbli.align import signal
from distbli.align.anneal import Schedule, anneal
from distbli.align.settings import SeedSettings
from distbli.align.spectral import distances, spectral_features
from distbli.align.stages import Params, find_stage
from distbli.core.arrays import Floats, Pairs, normalise
from distbli.core.errors import InputError
from distbli.core.language import Language
from distbli.core.words import known_pairs
from distbli.search.neighbours import nearest

_MAX_ROUNDS = 30
_LOSS_WORDS = 2000
_MIN_NUMERALS = 3
_RANDOM_START_SHARE = 0.4  # of the words, about as many as have spectral seeds


@dataclass(frozen=True)
class Attempt:
    """What one start, restart or route gave."""

    start: str
    pairs: Pairs  # as the start gave them
    loss: float  # the paper's, of the hard mapping of the most frequent words
    sweeps: int = 0
    n_seeds: int = 0
    k: int | None = None
    settled: signal.Settled | None = None

    @property
    def objective(self) -> float:
        """The mean best CSLS score after self-learning; 0 where that was not run."""
        return self.settled.objective if self.settled else 0.0

    @property
    def best_pairs(self) -> Pairs:
        """The pairs after self-learning, or the start's own where that was not run."""
        return self.settled.pairs if self.settled else self.pairs


def identical(source: Language, target: Language) -> Pairs:
    """The rows of the words and numerals that both vocabularies hold."""
    return source.namesakes_in(target)


def numerals(source: Language, target: Language) -> Pairs:
    """The rows of the numerals that both vocabularies hold. Under three are an error."""
    shared = identical(source, target)
    pairs = shared.where(np.array([source.words[row].isdecimal() for row in shared.source], bool))
    if pairs.size < _MIN_NUMERALS:
        raise InputError(
            f"the vocabularies share {pairs.size} numerals, and {_MIN_NUMERALS} are the least to "
            "start from; try method.start=[identical]"
        )
    return pairs


def seed_pairs(
    source: Language,
    target: Language,
    words: list[tuple[str, str]],
    settings: SeedSettings,
    seed: int,
) -> Pairs:
    """The rows of the user's seed pairs, thinned and spoiled as the settings ask.

    Their order in the file does not matter.
    """
    words = known_pairs(words, source.rows, target.rows)
    known = sorted(
        (source.rows[a], target.rows[b]) for a, b in words if a in source.rows and b in target.rows
    )
    if not known:
        raise InputError(
            f"none of the {len(words):,} seed pairs has vectors for both its words; check the "
            "order of the columns and data.max_words"
        )
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(known)[: settings.count]
    wrong = spoiled_count(len(chosen), settings)
    chosen[:wrong, 1] = rng.integers(len(target.words), size=wrong)
    return Pairs.of(chosen[:, 0], chosen[:, 1])


def spoiled_count(seeds: int, settings: SeedSettings) -> int:
    """How many of this many `seed_pairs` are wrong on purpose. They come first."""
    return round(settings.noise * seeds)


def _tried(name: str, source: Language, target: Language, start: Floats) -> Attempt:
    from distbli.align.greedy import mapping_loss  # the driver does without numba

    settled = signal.settle(source, target, start, _MAX_ROUNDS)
    mapped = source.top(_LOSS_WORDS) @ signal.rotation_of(source, target, settled.pairs)
    mapping = nearest(mapped, target.top(_LOSS_WORDS), 1).forward.rows[:, 0].copy()
    dx, dy = (distances(side.vectors[:_LOSS_WORDS]) for side in (source, target))
    return Attempt(name, settled.pairs, mapping_loss(dx, dy, mapping), settled=settled)


def from_pairs(name: str, source: Language, target: Language, pairs: Pairs) -> Attempt:
    """The attempt, called `name`, of self-learning from these pairs."""
    if not pairs.size:
        raise InputError(f"the start {name!r} finds no pair of words")
    tried = _tried(name, source, target, signal.rotation_of(source, target, pairs))
    return replace(tried, pairs=pairs, n_seeds=pairs.size)


def from_stage(
    name: str, source: Language, target: Language, params: Params | None = None
) -> Attempt:
    """The attempt from the pairs that the start stage `name` gives."""
    stage = find_stage("start", name, params)
    return from_pairs(name, source, target, Pairs.of(*stage(source, target)))


def from_route(name: str, legs: list[Pairs], *languages: Language) -> Attempt:
    """The attempt from the composed maps of a chain of languages, joined by `legs`."""
    return _tried(name, languages[0], languages[-1], composed(legs, *languages))


def composed(legs: list[Pairs], *languages: Language) -> Floats:
    """The orthogonal map from the first to the last of a chain of languages, joined by `legs`."""
    start = np.eye(languages[0].vectors.shape[1], dtype=np.float32)
    for (left, right), pairs in zip(pairwise(languages), legs, strict=True):
        start = start @ signal.rotation_of(left, right, pairs)
    return start


def annealed(
    source: Language,
    target: Language,
    words: int,
    schedule: Schedule,
    seeds: Pairs | None,
    seed: tuple[int, int],
) -> Attempt:
    """One restart of annealing on the `words` most frequent words, and self-learning after it."""
    x, y = normalise(source.top(words)), normalise(target.top(words))
    start = anneal(x, y, schedule, seeds, np.random.default_rng(seed))
    tried = _tried("anneal", source, target, start)
    return replace(tried, sweeps=schedule.steps, k=schedule.k, n_seeds=seeds.size if seeds else 0)


def greedy(
    source: Language,
    target: Language,
    words: int,
    max_sweeps: int,
    token_distance: float | None,
    k: int,
    seeds: Pairs | None,
    seed: tuple[int, ...],
) -> Attempt:
    """One restart of iterative mapping, from spectral seeds or else from random pairs."""
    from distbli.align.greedy import iterative_mapping

    dx, dy = (distances(side.vectors[:words]) for side in (source, target))
    rng = np.random.default_rng(seed)
    spectral = seeds is not None
    if seeds is None:
        count = int(_RANDOM_START_SHARE * min(len(dx), len(dy)))
        seeds = Pairs.of(rng.permutation(len(dx))[:count], rng.permutation(len(dy))[:count])
    result = iterative_mapping(
        dx, dy, seeds, rng, max_sweeps=max_sweeps, token_distance=token_distance
    )
    return Attempt(
        "greedy",
        result.pairs,
        result.loss,
        sweeps=result.sweeps,
        n_seeds=seeds.size,
        k=k if spectral else None,
    )


def with_signal(source: Language, target: Language, attempt: Attempt) -> Attempt:
    """The attempt, with the outcome of self-learning from its pairs filled in."""
    start = signal.rotation_of(source, target, attempt.pairs)
    return replace(attempt, settled=signal.settle(source, target, start))


def feature_shard(
    language: Language,
    words: int,
    first_row: int,
    end_row: int,
    k: int,
    sigma_squared: float | None,
    normalised: bool,
) -> Floats:
    """The spectral features of the rows from `first_row` up to `end_row`, among the top `words`."""
    vectors = normalise(language.top(words)) if normalised else language.vectors[:words]
    return spectral_features(vectors, slice(first_row, end_row), k, sigma_squared)


def spectrum(language: Language) -> Floats:
    """The shape of a language's space, to compare languages cheaply: its log variances."""
    vectors = normalise(language.top(signal.WORDS))
    variances = np.linalg.eigvalsh(vectors.T @ vectors / len(vectors))[::-1]
    return np.log(np.maximum(variances, 1e-9)).astype(np.float32)


def spectral_distance(first: Floats, second: Floats) -> float:
    """How far apart two languages are, by their `spectrum`."""
    shared = min(len(first), len(second)) // 2 + 1  # the tail says more of training than language
    return float(np.mean((first[:shared] - second[:shared]) ** 2))
