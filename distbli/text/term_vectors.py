"""Vectors of terms, as training and LSA return them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class TermVectors:
    """Words, most frequent first, with one float32 row each."""

    words: list[str]
    vectors: np.ndarray


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Scale to unit length along the last axis; zeros stay zeros."""
    norms = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(norms > 0, norms, 1)
