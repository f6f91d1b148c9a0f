"""Ray's private names, any of which a release may move or drop."""

from functools import reduce
from importlib import import_module
from typing import Any


def find(module: str, *names: str) -> Any:
    """The module of Ray, or what the chain of `names` leads to in it. None if it is not there."""
    try:
        return reduce(getattr, names, import_module(f"ray.{module}"))
    except (ImportError, AttributeError):
        return None
