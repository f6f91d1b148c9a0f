"""The stages that a method may name: the built-in ones, and a user's `module:function`."""

import hashlib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name
from typing import Any

from distbli.core.errors import ConfigError

Params = Mapping[str, Any]  # `method.params`, or some of them
Stage = tuple[str, str]  # a key of the method, and the name that it holds

# Starts that are no single function, as they need the user's files or many restarts.
SEARCHES = ("anneal", "greedy")
_COMPOSITE_STARTS = (*SEARCHES, "seeds")
# Named rather than imported, so that checking a config does not wait for numba.
_BUILT_IN = {
    "start": ("distbli.align.starts", ("identical", "numerals")),
    "refine": ("distbli.align.refine", ("grow", "forward", "none")),
    "map": ("distbli.align.maps", ("reweighted", "procrustes", "least_squares")),
}
_INPUTS = (None, None)  # every stage is called with two arguments, and then its parameters


def find_stage(kind: str, name: str, params: Params | None = None) -> Callable[..., Any]:
    """The function of the stage `name`, given those of the `params` that it takes.

    An unknown stage is an error.
    """
    module, names = _BUILT_IN.get(kind, ("", ()))
    if name not in names and ":" not in name:
        choices = ", ".join((*names, *_COMPOSITE_STARTS) if kind == "start" else names)
        raise ConfigError(f"method.{kind}: {name!r} is none of {choices}, nor module:function")
    try:
        function = resolve_name(f"{module}:{name}" if name in names else name)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise ConfigError(f"method.{kind}: cannot import {name}: {error}") from None
    taken = params_of([(kind, name)], params or {})
    return partial(function, **taken) if taken else function


def params_of(stages: Iterable[Stage], params: Params) -> dict[str, Any]:
    """Those of the `params` that a plug-in among the stages names in its signature.

    One with `**keywords` takes them all. A unit gets only these, so no other is in its key.
    """
    taken = {}
    for kind, name in stages:
        if params and ":" in name:
            signature = _signature(kind, name)
            for key, value in params.items():
                with suppress(TypeError):
                    signature.bind_partial(*_INPUTS, **{key: value})
                    taken[key] = value
    return taken


def check_call(kind: str, name: str, params: Params) -> None:
    """Refuse a plug-in that cannot be called with its two inputs and its share of `params`."""
    function = find_stage(kind, name, params)
    try:
        # Not through a decorator, which may supply arguments of its own.
        with suppress(ValueError):
            inspect.signature(function, follow_wrapped=False).bind(*_INPUTS)
    except TypeError as error:
        raise ConfigError(
            f"method.{kind}: {name} is called with two inputs and method.params: {error}"
        ) from None


def _signature(kind: str, name: str) -> inspect.Signature:
    try:
        return inspect.signature(find_stage(kind, name))
    except (TypeError, ValueError) as error:
        raise ConfigError(f"method.{kind}: {name} is no Python function: {error}") from None


def plug_in_digest(starts: Sequence[str], refine: str, map: str) -> str:
    """A hash of the source of those stages that are plug-ins, or "" without any.

    Editing a plug-in thus redoes its work. An unknown stage is an error.
    """
    named = [("refine", refine), ("map", map)]
    named += [("start", name) for name in starts if name not in _COMPOSITE_STARTS]
    plug_ins = [find_stage(kind, name) for kind, name in named if name not in _BUILT_IN[kind][1]]
    try:
        code = "".join(inspect.getsource(function) for function in plug_ins)
    except (OSError, TypeError) as error:
        raise ConfigError(f"a stage must be a function in a module's file: {error}") from None
    return hashlib.sha256(code.encode()).hexdigest()[:16] if code else ""
