"""How a candidate compares with its term's other candidates. Arrays are (terms, places).

`rivals` marks the places that count: the others are empty, or repeat an earlier place.
"""

import numpy as np

from distbli.core.arrays import Floats

SHARPNESS = 14.0  # turns CSLS into logits
_NEVER = -1e4


def best_of(values: Floats, among: np.ndarray, otherwise: float = _NEVER) -> Floats:
    """Each term's highest value among these places, as a column."""
    return np.where(among, values, np.float32(otherwise)).max(axis=1, keepdims=True)


def log_total(logits: Floats) -> Floats:
    """The log of each row's sum of exponentials, as a column."""
    top = logits.max(axis=1, keepdims=True)
    # The floor keeps out subnormal numbers, which are slow.
    return top + np.log(np.exp(np.maximum(logits - top, -40)).sum(axis=1, keepdims=True))


def log_share(logits: Floats, rivals: np.ndarray) -> Floats:
    """The log softmax over each term's rivals. Any other place is measured against them."""
    return np.clip(logits - log_total(np.where(rivals, logits, np.float32(_NEVER))), -40, 0)


def lead(values: Floats, rivals: np.ndarray) -> Floats:
    """Each value less that of the term's best other rival: negative for all but the best."""
    top = np.sort(np.where(rivals, values, np.float32(_NEVER)), axis=1)
    return values - np.where(values >= top[:, -1:], top[:, -2:-1], top[:, -1:])


def first_places(targets: np.ndarray) -> np.ndarray:
    """A mask of the places whose target no earlier place has: [7, 3, 7] gives [1, 1, 0]."""
    is_first = np.ones(targets.shape, bool)
    for place in range(1, targets.shape[1]):
        is_first[:, place] = (targets[:, :place] != targets[:, place, None]).all(axis=1)
    return is_first
