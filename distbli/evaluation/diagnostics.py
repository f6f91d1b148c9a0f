"""The analyses by which Aldarmaki et al. (2018) explain when two spaces can be aligned."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from distbli.align.settings import GreedySettings
from distbli.align.spectral import distances, spectral_features, spectral_seeds, usual_sigma_squared
from distbli.core.arrays import Floats, Pairs

_BAND = 1000
_BANDS = 10
_BLOCK = 50

Translations = Mapping[int, Sequence[int]]  # target rows for a source row; none if out of reach


@dataclass(frozen=True)
class Overlap:
    """One band of frequency ranks, and how many of its words translate into the same band."""

    first: int  # frequency ranks, from 1
    last: int
    words: int
    share: float  # of them, with a translation in the same band


@dataclass(frozen=True)
class DistanceMaps:
    """Distances among some source words, among their translations, and among random targets."""

    pairs: Pairs  # the rows' words, then the columns'
    random_rows: np.ndarray
    source: Floats
    translated: Floats
    random: Floats


@dataclass(frozen=True)
class Mappings:
    """Each source row's target row before and after one restart of iterative mapping."""

    before: dict[int, int]  # the spectral seeds
    after: dict[int, int]
    loss: float
    sweeps: int


def frequency_overlap(translations: Translations, vocabulary: int) -> list[Overlap]:
    """For each frequency band, the share of its words with a translation in that band (Figure 1).

    Bands are 1,000 words wide, or a quarter of a vocabulary under 2,000.
    """
    width = _BAND if vocabulary >= 2 * _BAND else math.ceil(vocabulary / 4)
    found = []
    for band in range(min(_BANDS, math.ceil(vocabulary / width))):
        members = [targets for row, targets in translations.items() if row // width == band]
        hits = [any(target // width == band for target in targets) for targets in members]
        if members:
            last = min((band + 1) * width, vocabulary)
            found.append(Overlap(band * width + 1, last, len(members), sum(hits) / len(members)))
    return found


def sigma_squared(vectors: Floats, settings: GreedySettings) -> float:
    """The σ² of the spectral features' Gaussian similarity: as set, or from the mean distance."""
    return settings.sigma_squared or usual_sigma_squared(vectors[: settings.words])


def neighbourhood(
    vectors: Floats, row: int, among: int, k: int, width: float
) -> tuple[np.ndarray, Floats]:
    """The rows of a word and its `k` - 1 nearest, and their (k, k) similarities (Figure 2).

    Only the `among` most frequent words are searched. `width` is the σ² of the similarity.
    """
    order = np.argsort(np.linalg.norm(vectors[:among] - vectors[row], axis=1), kind="stable")
    rows = np.r_[row, order[order != row][: k - 1]]
    return rows, np.exp(-(distances(vectors[rows]) ** 2) / (2 * width))


def _together(source: Floats, target: Floats) -> np.ndarray:
    """Both sides' rows, the narrower padded with zeros."""
    points = np.zeros((len(source) + len(target), max(source.shape[1], target.shape[1], 2)))
    points[: len(source), : source.shape[1]] = source
    points[len(source) :, : target.shape[1]] = target
    return points


def plane(source: Floats, target: Floats) -> tuple[np.ndarray, np.ndarray, float]:
    """Both sides' points on their first two joint principal axes, and the variance share kept."""
    points = _together(source, target)
    points -= points.mean(axis=0)
    is_wide = len(points) < points.shape[1]  # then the products of the points are the smaller
    scatter = points @ points.T if is_wide else points.T @ points
    values, axes = eigh(scatter, subset_by_index=[len(scatter) - 2, len(scatter) - 1])
    flat = (axes * np.sqrt(np.maximum(values, 0)) if is_wide else points @ axes)[:, ::-1]
    share = float(values.sum() / max(np.trace(scatter), 1e-30))
    return flat[: len(source)], flat[len(source) :], share


def partner_closeness(source: np.ndarray, target: np.ndarray) -> float:
    """How often a source row is nearer to its own target row than to another: 0.5 by chance."""
    points = _together(source, target)
    apart = cdist(points[: len(source)], points[len(source) :])
    return float((apart > np.diag(apart)[:, None]).sum() / (len(apart) * (len(apart) - 1)))


def distance_maps(
    source: Floats, target: Floats, pairs: Pairs, among: int, rng: np.random.Generator
) -> DistanceMaps:
    """Distances among up to 100 random `pairs`, and among as many other targets (Figure 4)."""
    half = min(_BLOCK, pairs.size // 2)
    chosen = pairs.where(rng.permutation(pairs.size)[: 2 * half])
    others = np.setdiff1d(np.arange(min(among, len(target))), chosen.target)
    if len(others) < 2 * half:  # a tiny vocabulary has only the same words, in another order
        others = chosen.target
    random_rows = rng.permutation(others)[: 2 * half]
    return DistanceMaps(
        chosen,
        random_rows,
        source=distances(source[chosen.source])[:half, half:],
        translated=distances(target[chosen.target])[:half, half:],
        random=distances(target[random_rows])[:half, half:],
    )


def correlation(a: Floats, b: Floats) -> float | None:
    """Pearson's correlation of two arrays over all their cells; None if one is constant."""
    return float(np.corrcoef(a.ravel(), b.ravel())[0, 1]) if a.std() and b.std() else None


def features(vectors: Floats, k: int, settings: GreedySettings) -> Floats:
    """The spectral embeddings of the most frequent words, from `k` neighbours each (Figure 3)."""
    return spectral_features(vectors[: settings.words], slice(None), k, settings.sigma_squared)


def mappings(
    vectors: tuple[Floats, Floats],
    spectral: tuple[Floats, Floats],
    settings: GreedySettings,
    rng: np.random.Generator,
) -> Mappings:
    """The spectral seeds, and what one run of iterative mapping makes of them (Tables 2 to 4)."""
    from distbli.align.greedy import iterative_mapping

    seeds = spectral_seeds(spectral[0], spectral[1])
    dx, dy = (distances(side[: settings.words]) for side in vectors)
    result = iterative_mapping(
        dx, dy, seeds, rng, max_sweeps=settings.max_sweeps, token_distance=settings.token_distance
    )
    before, after = (dict(np.column_stack(pairs).tolist()) for pairs in (seeds, result.pairs))
    return Mappings(before, after, result.loss, result.sweeps)
