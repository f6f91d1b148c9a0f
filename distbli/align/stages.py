"""The stages that a method may name: the built-in ones, and a user's `module:function`."""

import hashlib
import inspect
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from distbli.align.settings import Method
from distbli.core.errors import ConfigError

# Starts that the engine runs itself, as they need the user's files or many restarts.
SEARCHES = ("anneal", "greedy")
_ENGINE_STARTS = (*SEARCHES, "seeds", "lsa")
# Named rather than imported, so that checking a config does not wait for numba.
_BUILT_IN = {
    "start": ("distbli.align.starts", ("identical", "numerals")),
    "refine": ("distbli.align.refine", ("grow", "forward", "none")),
    "map": ("distbli.align.maps", ("reweighted", "procrustes", "least_squares")),
}


def find_stage(kind: str, name: str) -> Callable[..., Any]:
    module, names = _BUILT_IN[kind]
    if name not in names and ":" not in name:
        choices = ", ".join((*names, *_ENGINE_STARTS) if kind == "start" else names)
        raise ConfigError(f"method.{kind}: {name!r} is none of {choices}, nor module:function")
    try:
        return resolve_name(f"{module}:{name}" if name in names else name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(f"method.{kind}: cannot import {name}: {error}") from None


def own_code_digest(method: Method) -> str:
    """Check a method's stages, and fingerprint the user's own, so that an edit redoes the work."""
    if not method.start:
        raise ConfigError("method.start must name at least one start")
    named = [("refine", method.refine), ("map", method.map)]
    named += [("start", name) for name in method.start if name not in _ENGINE_STARTS]
    own = [find_stage(kind, name) for kind, name in named if name not in _BUILT_IN[kind][1]]
    try:
        code = "".join(inspect.getsource(function) for function in own)
    except (OSError, TypeError) as error:
        raise ConfigError(f"a stage must be a function in a module's file: {error}") from None
    return code and hashlib.sha256(code.encode()).hexdigest()[:16]
