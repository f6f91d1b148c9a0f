"""A user's own retrieval and evidence. They decide the order, and never the confidence.

Each is a function of `(source, target)` that is called once for a direction, and that returns the
function which scores some words.
"""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from distbli.align.stages import find_stage
from distbli.core.arrays import Floats, Ints, Neighbours, blocks
from distbli.core.errors import ConfigError
from distbli.rank.retrieval import Retrieval
from distbli.rank.space import Queries, Space

_BLOCK_SCORES = 1 << 23


class Words(NamedTuple):
    """What a plug-in sees of a vocabulary, or of some source words. The arrays are read-only."""

    words: Sequence[str]
    vectors: Floats  # of length 1, in the shared space
    rows: Ints  # frequency ranks from 0; a word beyond the vocabulary has the vocabulary's size


def digests(settings: Retrieval) -> dict[str, str]:
    """A hash of each plug-in's module, by its name. One that cannot be used is an error.

    Ranking again is cheap, so any edit counts, also that of a function which the plug-in calls.
    """
    found = {}
    for kind, name in settings.ranking_plug_ins:
        function = _function(kind, name, settings)
        function = getattr(function, "func", function)
        try:
            code = inspect.getsource(function)
        except (OSError, TypeError) as error:
            raise ConfigError(f"{name} must be a function in a module's file: {error}") from None
        module = inspect.findsource(inspect.unwrap(function))[0]
        found[name] = hashlib.sha256("".join([code, *module]).encode()).hexdigest()[:16]
    return found


def retrieved(space: Space, queries: Queries, k: int) -> Neighbours:
    """Each query's k best targets by the plug-in in `method.retrieve`."""
    targets = len(space.target.words)
    found = Neighbours.empty(len(queries.rows), k := min(k, targets))
    for part in blocks(len(queries.rows), max(1, _BLOCK_SCORES // targets)):
        some = queries.part(part)
        scores = _scores(space, "retrieve", space.settings.retrieve, some, targets)
        found.rows[part], found.scores[part] = _best(scores, k)
    return found


def bonus(space: Space, queries: Queries, rows: Ints) -> Floats:
    """What the plug-ins in `method.evidence` add to the score of the candidates `rows`."""
    total = np.zeros(rows.shape, np.float32)
    for name in space.settings.evidence:
        total += _scores(space, "evidence", name, queries, rows.shape[1], _read_only(rows))
    return total


def _best(scores: Floats, k: int) -> Neighbours:
    """Of equal scores the commoner word wins, or a word's first places would depend on k."""
    least = np.partition(scores, -k, axis=1)[:, -k, None]
    above, tied = scores > least, scores == least
    room = k - above.sum(axis=1, keepdims=True)
    chosen = above | (tied & (tied.cumsum(axis=1, dtype=np.int32) <= room))
    rows = chosen.nonzero()[1].reshape(-1, k).astype(np.int32)
    return Neighbours(rows, np.take_along_axis(scores, rows, 1)).sorted()


def _scores(space: Space, kind: str, name: str, queries: Queries, width: int, *more: Any) -> Floats:
    words = Words(queries.words, _read_only(queries.vectors), _read_only(queries.rows))
    given, shape = _scorer(space, kind, name)(words, *more), (len(queries.rows), width)
    try:
        scores = np.asarray(given, np.float32)
    except (TypeError, ValueError):
        scores = np.empty(0, np.float32)
    if scores.shape != shape:
        each = "candidate" if kind == "evidence" else "target"
        raise ConfigError(
            f"method.{kind}: {name} must give a number for each word and {each}, "
            f"in an array of shape {shape}"
        )
    if not np.isfinite(scores).all():
        raise ConfigError(f"method.{kind}: {name} gave a score that is infinite or NaN")
    return scores


def _scorer(space: Space, kind: str, name: str) -> Callable[..., Any]:
    if (key := f"{kind} {name}") not in space.memo:
        sides = (
            Words(side.words, _read_only(side.vectors), np.arange(len(side.words), dtype=np.int32))
            for side in (space.source, space.target)
        )
        scorer = _function(kind, name, space.settings)(*sides)
        if not callable(scorer):
            raise ConfigError(f"method.{kind}: {name} must return the function that scores words")
        space.memo[key] = scorer
    return space.memo[key]


def _function(kind: str, name: str, settings: Retrieval) -> Callable[..., Any]:
    try:
        function = find_stage(kind, name, settings.params)
    except ConfigError as error:
        raise ConfigError(f"{error}; ranking needs it, so put its folder on PYTHONPATH") from None
    # A stored run names it, and must not get just any function called by whoever opens that run.
    try:
        inputs = list(inspect.signature(function).parameters)[:2]
    except (TypeError, ValueError):
        inputs = []
    if inputs != ["source", "target"]:
        raise ConfigError(f"method.{kind}: the arguments of {name} must begin with source, target")
    return function


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
