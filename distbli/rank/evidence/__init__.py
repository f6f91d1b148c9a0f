"""What is known of each candidate, as named columns.

To add evidence, put a file in this folder with functions marked `@column`, and name them in the
weights. A column is worked out only when weights or another column ask for it.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from distbli.core.arrays import Floats
from distbli.rank.candidates import Candidates

Column = Callable[["Evidence"], Floats]
_COLUMNS: dict[str, Column] = {}


def column(function: Column) -> Column:
    """Make a function a column under its own name. Its result broadcasts to (words, places)."""
    _COLUMNS[function.__name__] = function
    return function


@cache
def columns() -> dict[str, Column]:
    """Every column of this folder's files, by name."""
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return _COLUMNS


class Evidence(dict[str, Floats]):
    """The columns of some candidates, by name."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.space, self.rows = candidates, candidates.space, candidates.rows

    def __missing__(self, name: str) -> Floats:
        return self.setdefault(name, columns()[name](self))
