"""A truncated SVD of a sparse matrix with very many rows, in memory set by its columns."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from distbli.core.kernels import kernel

_OVERSAMPLING = 32
_STRIP = 64  # columns multiplied at a time: few enough for a vocabulary's rows to stay in cache


@dataclass(frozen=True)
class TruncatedSvd:
    """The leading part of A = USVᵀ. U has a row for each row of A and is A·V/S, so is not kept."""

    values: np.ndarray  # (k,), falling
    vectors: np.ndarray  # (columns, k) float32, orthonormal: V


def truncated_svd(
    matrix: sp.csr_array, dimensions: int, *, power_iterations: int, seed: int
) -> TruncatedSvd:
    """The leading singular values and right singular vectors of a sparse matrix A.

    By randomised subspace iteration on AᵀA (Halko, Martinsson and Tropp 2011), in
    `power_iterations` + 2 passes over the non-zeros. Fewer than `dimensions` come back when the
    rank is lower. Each vector's largest entry is positive, so signs do not follow the seed.
    """
    width = min(dimensions + _OVERSAMPLING, *matrix.shape)
    basis = np.random.default_rng(seed).standard_normal((matrix.shape[1], width), np.float32)
    for _ in range(power_iterations):
        # LU keeps the columns apart as well as QR does, for a quarter of the work.
        basis = scipy.linalg.lu(gram_product(matrix, basis), permute_l=True, check_finite=False)[0]
    basis = scipy.linalg.qr(gram_product(matrix, basis), mode="economic", check_finite=False)[0]
    squares, rotation = np.linalg.eigh((basis.T @ gram_product(matrix, basis)).astype(np.float64))
    rank = np.count_nonzero(squares > squares[-1] * np.finfo(np.float32).eps)
    leading = np.arange(width)[::-1][: min(dimensions, rank)]
    vectors = basis @ rotation[:, leading].astype(np.float32)
    vectors *= np.where(vectors.max(axis=0) >= -vectors.min(axis=0), 1, -1).astype(np.float32)
    return TruncatedSvd(np.sqrt(squares[leading]).astype(np.float32), vectors)


def gram_product(matrix: sp.csr_array, dense: np.ndarray) -> np.ndarray:
    """AᵀA·X in float32 for the sparse `matrix` A and the `dense` X, without forming AᵀA or A·X."""
    product = np.empty(dense.shape, np.float32)
    weights = matrix.data.astype(np.float32, copy=False)
    strip = np.zeros((len(dense), _STRIP), np.float32)
    for start in range(0, dense.shape[1], _STRIP):
        width = min(_STRIP, dense.shape[1] - start)
        strip[:, :width] = dense[:, start : start + width]
        sums = _strip_product(matrix.indptr, matrix.indices, weights, strip)
        product[:, start : start + width] = sums[:, :width]
    return product


@kernel(fastmath=True)
def _strip_product(
    indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, strip: np.ndarray
) -> np.ndarray:
    sums = np.zeros_like(strip)
    width = strip.shape[1]
    projected = np.empty(width, np.float32)
    for row in range(len(indptr) - 1):
        projected[:] = 0
        for at in range(indptr[row], indptr[row + 1]):
            weight, vector = weights[at], strip[indices[at]]
            for k in range(width):
                projected[k] += weight * vector[k]
        for at in range(indptr[row], indptr[row + 1]):
            weight, vector = weights[at], sums[indices[at]]
            for k in range(width):
                vector[k] += weight * projected[k]
    return sums
