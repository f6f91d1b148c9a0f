"""The stages that a method may name: the built-in ones, and a user's `module:function`."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any

from distbli.core.errors import ConfigError

# Starts that are no single function, as they need the user's files or many restarts.
SEARCHES = ("anneal", "greedy")
_COMPOSITE_STARTS = (*SEARCHES, "seeds")
# Named rather than imported, so that checking a config does not wait for numba.
_BUILT_IN = {
    "start": ("distbli.align.starts", ("identical", "numerals")),
    "refine": ("distbli.align.refine", ("grow", "forward", "none")),
    "map": ("distbli.align.maps", ("reweighted", "procrustes", "least_squares")),
}


def find_stage(kind: str, name: str) -> Callable[..., Any]:
    """The function of the start, refine or map stage `name`. An unknown one is an error."""
    module, names = _BUILT_IN[kind]
    if name not in names and ":" not in name:
        choices = ", ".join((*names, *_COMPOSITE_STARTS) if kind == "start" else names)
        raise ConfigError(f"method.{kind}: {name!r} is none of {choices}, nor module:function")
    try:
        return resolve_name(f"{module}:{name}" if name in names else name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(f"method.{kind}: cannot import {name}: {error}") from None


def plug_in_digest(starts: Sequence[str], refine: str, map: str) -> str:
    """A hash of the source of those stages that are plug-ins, or "" without any.

    Editing a plug-in thus redoes its work. An unknown stage is an error.
    """
    named = [("refine", refine), ("map", map)]
    named += [("start", name) for name in starts if name not in _COMPOSITE_STARTS]
    own = [find_stage(kind, name) for kind, name in named if name not in _BUILT_IN[kind][1]]
    try:
        code = "".join(inspect.getsource(function) for function in own)
    except (OSError, TypeError) as error:
        raise ConfigError(f"a stage must be a function in a module's file: {error}") from None
    return code and hashlib.sha256(code.encode()).hexdigest()[:16]
