"""How much memory each stage's units need, from their sizes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any

from distbli.execution.pool import USUAL_NEED, Need
from distbli.pipeline.bridges import Bridge
from distbli.pipeline.plan import Job
from distbli.rank.retrieval import Retrieval

ENCODER = Need(fixed=2_000_000_000)  # its library, and a model of LaBSE's size
ROW_BYTES = 1200  # of a table that has not been read yet: 300 dimensions in float32
# These work on a language's most frequent words, or on its words alone.
_LIGHT_STAGES = "signal", "start", "seeds", "spectrum", "route", "check"
_LIGHT_NEED = Need(per_input_byte=0.3)
_TEXT_STAGES, _TEXT_NEED = ("entries", "links"), Need(per_input_byte=8)
_SQUARES = 6  # float32 matrices of words by words in one restart
_SPECTRAL_BYTES = 16_000  # in a shard, for each word


def need_of(stage: str, function: Callable[..., Any], arguments: Sequence[Any]) -> Need:
    """What a unit of this stage needs to call `function(*arguments)`."""
    if stage in ("restart", "spectral"):
        named = signature(function).bind(*arguments).arguments
        if stage == "spectral":
            return replace(_LIGHT_NEED, fixed=_SPECTRAL_BYTES * named["words"])
        words = min(named["words"], max(named["source"].words, named["target"].words))
        return replace(_LIGHT_NEED, fixed=4 * _SQUARES * words**2)
    if stage == "score" and any(isinstance(arg, Retrieval) and arg.encoder for arg in arguments):
        return replace(USUAL_NEED, fixed=ENCODER.fixed)  # for gold words without a vector
    if stage in _TEXT_STAGES:
        return _TEXT_NEED
    return _LIGHT_NEED if stage in _LIGHT_STAGES else USUAL_NEED


def to_read(max_words: int, file_bytes: int | None) -> Need:
    """What it takes to read a table and store it: three copies, of no more than a file can hold."""
    table = max_words * ROW_BYTES
    return Need(fixed=3 * min(table, 2 * file_bytes if file_bytes else table))


def to_bridge(bridges: Sequence[Bridge]) -> Need:
    """What it takes to read the legs of a composed direction."""
    legs = (leg for bridge in bridges for leg in (bridge.first, bridge.second))
    return Need(fixed=3 * ROW_BYTES * sum(leg["n_src_words"] + leg["n_tgt_words"] for leg in legs))


def to_run_block(jobs: Sequence[Job]) -> Need:
    """What a worker needs for these jobs, whose tables and texts are the shared inputs."""
    has_text = any(job.point.inputs.has_text(job.pair) for job in jobs)
    for_legs = max(to_bridge(job.bridges).fixed for job in jobs)
    return replace(_TEXT_NEED if has_text else USUAL_NEED, fixed=2 * for_legs)
