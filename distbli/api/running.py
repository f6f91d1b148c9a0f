"""Start a run from Python."""

import os
from collections.abc import Mapping, Sequence

from distbli.api.runs import Run
from distbli.config.compose import compose_sweep
from distbli.config.sweep import as_override
from distbli.core.directions import split_names
from distbli.core.messages import LOG, warn
from distbli.formats.locations import Location
from distbli.pipeline.cautions import cautions
from distbli.pipeline.listener import Listener
from distbli.pipeline.planning import make_plan
from distbli.pipeline.run import carry_out
from distbli.pipeline.run_config import Config
from distbli.store.results import is_out_of_date, is_weak
from distbli.store.schemas import Piece


def run(
    *overrides: str,
    out: Location | None = None,
    vectors: Location | Mapping[str, Location] | None = None,
    gold: Location | Mapping[str, Location] | None = None,
    pairs: Sequence[str] | None = None,
    config_dir: Location | None = None,
) -> Run:
    """Do what `distbli run` does with the same `overrides`, and return what was asked for.

    The keywords stand for `out`, `data.vectors`, `data.gold` and `pairs`, and need no quoting. A
    Ray that this process has started is used and left running. A pair's error is in its result.
    """

    def plain(value: Location | Mapping[str, Location] | None) -> object:
        if isinstance(value, Mapping):
            return {name: os.fspath(file) for name, file in value.items()}
        return None if value is None else os.fspath(value)

    named = {"out": plain(out), "data.vectors": plain(vectors), "data.gold": plain(gold)}
    named["pairs"] = None if pairs is None else split_names(pairs)
    given = [f"{key}={as_override(value)}" for key, value in named.items() if value is not None]
    folder = None if config_dir is None else os.fspath(config_dir)
    plan = make_plan(compose_sweep(Config, [*overrides, *given], folder))
    warn(cautions(plan))
    rows = carry_out(plan, Listener())
    for row in rows:
        pair = Piece.of(row).pair
        if row["status"] == "error":
            LOG.warning(f"{pair} ended in an error: {row['error']}")
        elif is_out_of_date(row):
            LOG.warning(f"{pair} keeps its earlier result, which is {row['error']}")
        elif row["status"] == "unaligned":
            LOG.warning(f"{pair} did not align, so do not use the translations: {row['reason']}")
        elif is_weak(row):
            LOG.warning(f"{pair} has only a weak map: {row['reason']}")
    return Run(plan.folder, rows)
