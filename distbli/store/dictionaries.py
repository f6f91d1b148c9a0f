"""Ranked translations as the rows of `dictionaries/`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from distbli.store.schemas import SCHEMAS

COLUMNS = ("source", "target", "rank", "score", "confidence")
SCHEMA = pa.schema(map(SCHEMAS["dictionaries"].field, COLUMNS))


def as_table(
    sources: Sequence[str],
    targets: Sequence[str],
    rows: np.ndarray,
    scores: np.ndarray,
    confidence: np.ndarray,
) -> pa.Table:
    """A row for each source word and rank. The arrays are (sources, ranks), with target `rows`."""
    count, k = rows.shape
    columns = [
        pa.array(sources, pa.string()).take(np.repeat(np.arange(count), k)),
        pa.array(targets, pa.string()).take(rows.ravel()),
        np.tile(np.arange(1, k + 1, dtype=np.int32), count),
        scores.ravel(),
        confidence.ravel(),
    ]
    return pa.table(columns, schema=SCHEMA)
