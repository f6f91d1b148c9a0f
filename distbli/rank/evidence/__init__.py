"""What a shared space says of each candidate, as named columns.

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

from distbli.core.arrays import Floats, Ints, Neighbours
from distbli.rank.space import Queries, Space
from distbli.search.neighbours import Backend

T = TypeVar("T")
Column = Callable[["Evidence"], Any]
FREQUENT = slice(4000)  # the words that stand for a pair as a whole
_COLUMNS: dict[str, Column] = {}


class Evidence(dict[str, np.ndarray]):
    """The columns of the target `rows` (words, places) that are the candidates of some queries."""

    def __init__(
        self,
        space: Space,
        queries: Queries,
        rows: Ints,
        rivals: np.ndarray,
        namesakes: Ints,
        backend: Backend,
        back: Neighbours | None = None,
    ) -> None:
        self.space, self.queries, self.rows, self.rivals = space, queries, rows, rivals
        self.namesakes = namesakes  # (words, 1): the target that is spelt the same, or -1
        self.backend = backend
        self.back = back  # every target's `ranked_shortlist`, if that is at hand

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
            space.memo.setdefault(name, function(space))  # another thread may have been quicker
        return space.memo[name]

    return remembered


def rarity(rows: Ints) -> Floats:
    """The log of frequency ranks, softened for the commonest words."""
    return np.log(rows + np.float32(50), dtype=np.float32)
