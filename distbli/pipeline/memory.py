"""How much memory each stage's units need, from their sizes. docs/clusters.md gives the method."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from distbli.execution.pool import USUAL_NEED, Need
from distbli.rank.retrieval import Retrieval

ENCODER = Need(fixed=2_000_000_000)  # its library, and a model of LaBSE's size
ROW_BYTES = 1200  # of a table that has not been read yet: 300 dimensions in float32
# These work on a language's most frequent words, or on its words alone.
_LIGHT = dict.fromkeys(("signal", "start", "seeds", "spectrum", "route", "check"), Need(0.3))
_SQUARES = 6  # float32 matrices of words by words in one restart
_RESTART_WORDS = 2  # the place among its arguments
_SPECTRAL_WORDS, _SPECTRAL_BYTES = 1, 16_000  # the same, and a shard's bytes for each


def need_of(stage: str, arguments: Sequence[Any]) -> Need:
    """What a unit of this stage needs with these arguments."""
    if stage == "restart":
        words = min(arguments[_RESTART_WORDS], max(table.words for table in arguments[:2]))
        return Need(0.3, 4 * _SQUARES * words**2)
    if stage == "spectral":
        return Need(0.3, _SPECTRAL_BYTES * arguments[_SPECTRAL_WORDS])
    if stage == "score" and any(isinstance(one, Retrieval) and one.encoder for one in arguments):
        return replace(USUAL_NEED, fixed=ENCODER.fixed)  # for gold words without a vector
    return _LIGHT.get(stage, USUAL_NEED)


def to_read(max_words: int, file_bytes: int | None) -> Need:
    """What it takes to read a table and store it: three copies, of no more than a file can hold."""
    table = max_words * ROW_BYTES
    return Need(fixed=3 * min(table, 2 * file_bytes if file_bytes else table))
