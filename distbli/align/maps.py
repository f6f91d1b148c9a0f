"""Map stages: from the vectors of paired words, (n, dx) and (n, dy), to a matrix for each side."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from distbli.core.arrays import Floats, make_unit, unit

_RIDGE = 1e-3  # of the mean variance
_LEADING_SHARE = 0.9
_SAMPLE = 1000


class Maps(NamedTuple):
    """`x @ source` and `y @ target` lie in one space."""

    source: Floats
    target: Floats

    def leading(self, x: Floats) -> "Maps":
        """These maps without the last axes, which together hold a tenth of the variance of x.

        In a re-weighted space, that leaves little more than half of them.
        """
        sample = unit(x[:: 1 + len(x) // _SAMPLE] @ self.source)
        variances = np.square(sample).sum(axis=0).cumsum()
        axes = 1 + int(np.searchsorted(variances, _LEADING_SHARE * variances[-1]))
        return Maps(self.source[:, :axes], self.target[:, :axes])

    def apply(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Both sides' unit vectors in the shared space."""
        return make_unit(x @ self.source), make_unit(y @ self.target)


def svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The thin decomposition u, singular values, vᵀ of a matrix."""
    try:
        return scipy.linalg.svd(matrix, full_matrices=False, check_finite=False)
    except np.linalg.LinAlgError:  # the fast driver fails on some matrices of low rank
        return scipy.linalg.svd(matrix, full_matrices=False, lapack_driver="gesvd")


def rotation(x: Floats, y: Floats) -> Floats:
    """The orthogonal W that brings xW closest to y."""
    u, _, vt = svd(x.T @ y)
    return u @ vt


def procrustes(x: Floats, y: Floats) -> Maps:
    """Maps that rotate x onto y and leave y as it is."""
    return Maps(rotation(x, y), np.eye(y.shape[1], dtype=np.float32))


def least_squares(x: Floats, y: Floats) -> Maps:
    """The W of least ‖xW − y‖² (Mikolov et al. 2013); of least norm where there are many."""
    solution = np.linalg.lstsq(x.astype(np.float64), y, rcond=1e-6)[0]
    return Maps(solution.astype(np.float32), np.eye(y.shape[1], dtype=np.float32))


def reweighted(x: Floats, y: Floats) -> Maps:
    """Whiten both sides, rotate them onto each other, and scale each axis by its correlation.

    Artetxe et al. (2018) undo the whitening afterwards. Leaving it in is more accurate.
    """
    white_x, white_y = whitening(x), whitening(y)
    u, correlations, vt = svd(white_x.T @ (x.T @ y) @ white_y)
    return Maps(white_x @ (u * correlations), white_y @ (vt.T * correlations))


def whitening(vectors: Floats) -> Floats:
    """The matrix that gives these (n, d) vectors uncorrelated axes of equal spread."""
    count, dimensions = vectors.shape
    scatter = (vectors.T @ vectors).astype(np.float64)
    # With few pairs for the dimensions, whitening would fit their noise.
    ridge = max(_RIDGE, (dimensions / count) ** 2) * np.trace(scatter) / dimensions + 1e-12
    lower = np.linalg.cholesky(scatter + ridge * np.eye(dimensions))
    inverse = scipy.linalg.solve_triangular(lower, np.eye(dimensions), lower=True)
    return inverse.T.astype(np.float32)
