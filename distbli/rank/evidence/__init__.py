"""What is known of each candidate, as named columns.

To add evidence, put a file in this folder with functions marked `@column`, and name them in the
weights. A column is worked out only when weights or another column ask for it. None may depend on
which other words are asked for. A user's own evidence, which needs no weights, is in `plug_ins.py`.
"""

from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeVar

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.rank.candidates import Candidates
from distbli.rank.space import Space

T = TypeVar("T")
Column = Callable[["Evidence"], Any]
SHARPNESS = 14.0  # turns CSLS into logits
FREQUENT = slice(4000)  # the words that stand for a pair as a whole
_NEVER = np.float32(-1e4)
_COLUMNS: dict[str, Column] = {}


class Evidence(dict[str, np.ndarray]):
    """The columns of some candidates, by name."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.space, self.queries = candidates, candidates.space, candidates.queries
        self.rows, self.rivals = candidates.rows, candidates.rivals

    def __missing__(self, name: str) -> np.ndarray:
        return self.setdefault(name, columns()[name](self))


def column(function: Column) -> Column:
    """Make a function a column under its own name. Its result broadcasts to (words, places)."""
    if _COLUMNS.setdefault(function.__name__, function) is not function:
        raise ValueError(f"two columns of evidence are called {function.__name__}")
    return function


@cache
def columns() -> dict[str, Column]:
    """Every column of this folder's files, by name."""
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return _COLUMNS


def per_space(function: Callable[[Space], T]) -> Callable[[Space], T]:
    """Have a function of a space worked out once for each."""

    @wraps(function)
    def remembered(space: Space) -> T:
        if (name := f"{function.__module__}.{function.__name__}") not in space.memo:
            space.memo[name] = function(space)
        return space.memo[name]

    return remembered


def rarity(rows: Ints) -> Floats:
    """The log of frequency ranks, softened for the commonest words."""
    return np.log(rows + np.float32(50), dtype=np.float32)


def best_of(values: Floats, among: np.ndarray, otherwise: float = _NEVER) -> Floats:  # type: ignore[assignment]
    """Each word's highest value among these places, as a column."""
    return np.where(among, values, np.float32(otherwise)).max(axis=1, keepdims=True)


def log_total(logits: Floats) -> Floats:
    """The log of each row's sum of exponentials, as a column."""
    top = logits.max(axis=1, keepdims=True)
    # The floor keeps out subnormal numbers, which are slow.
    return top + np.log(np.exp(np.maximum(logits - top, -40)).sum(axis=1, keepdims=True))


def log_share(logits: Floats, rivals: np.ndarray) -> Floats:
    """The log softmax over each word's rivals. Any other place is measured against them."""
    return np.clip(logits - log_total(np.where(rivals, logits, _NEVER)), -40, 0)


def lead(values: Floats, rivals: np.ndarray) -> Floats:
    """Each value less that of the word's best other rival: negative for all but the best."""
    top = np.sort(np.where(rivals, values, _NEVER), axis=1)
    return values - np.where(values >= top[:, -1:], top[:, -2:-1], top[:, -1:])
