"""Spectral features of each word's neighbourhood, and seeds from them (Aldarmaki et al. 2018)."""

import numpy as np

from distbli.core.arrays import Floats, Pairs
from distbli.search.neighbours import nearest_by_distance

_SIGMA_OF_MEAN_DISTANCE = 0.75  # gives the authors' σ² = 10 on their vectors


def distances(vectors: Floats) -> Floats:
    """All Euclidean distances between the rows."""
    centred = vectors - vectors.mean(axis=0)
    squares = np.einsum("ij,ij->i", centred, centred)
    table = centred @ (-2 * centred.T)
    table += squares
    table += squares[:, None]
    np.fill_diagonal(table, 0)
    return np.sqrt(np.maximum(table, 0, out=table), out=table)


def usual_sigma_squared(vectors: Floats) -> float:
    """The σ² of the spectral features where none is set: it follows the rows' mean distance."""
    mean = distances(vectors).sum(dtype=np.float64) / (len(vectors) * (len(vectors) - 1))
    return max(float(_SIGMA_OF_MEAN_DISTANCE * mean) ** 2, 1e-30)


def spectral_features(vectors: Floats, shard: slice, k: int, sigma_squared: float | None) -> Floats:
    """For each word of `shard`, the sorted eigenvalues of I − exp(−d²/2σ²), shape (words, k).

    d holds the distances among the word's k nearest neighbours, itself included.
    """
    centred = vectors - vectors.mean(axis=0)
    sigma_squared = sigma_squared or usual_sigma_squared(vectors)
    k = min(k, len(vectors))
    near = centred[nearest_by_distance(centred[shard], centred, k)].astype(np.float64)
    products = near @ near.transpose(0, 2, 1)
    squares = np.einsum("ijj->ij", products)
    squared = squares[:, :, None] + squares[:, None, :] - 2 * products
    affinity = np.exp(-np.maximum(squared, 0) / (2 * sigma_squared))
    return np.linalg.eigvalsh(np.eye(k) - affinity).astype(np.float32)


def spectral_seeds(source: Floats, target: Floats, standardise: bool = False) -> Pairs:
    """The pairs of words whose spectral features are each other's nearest."""
    from scipy.spatial.distance import cdist

    width = min(source.shape[1], target.shape[1])
    sides = [side[:, :width] for side in (source, target)]
    if standardise:
        sides = [(side - side.mean(axis=0)) / (side.std(axis=0) + 1e-12) for side in sides]
    apart = cdist(*sides, "sqeuclidean")
    forward, backward = apart.argmin(axis=1), apart.argmin(axis=0)
    mutual = np.flatnonzero(backward[forward] == np.arange(len(forward)))
    return Pairs.of(mutual, forward[mutual])
