"""Ranked translations as the rows of `dictionaries/`."""

import numpy as np
import pyarrow as pa

from distbli.core.ranking import Ranking
from distbli.store.schemas import SCHEMAS

COLUMNS = ("source", "target", "rank", "score", "confidence")
SCHEMA = pa.schema(map(SCHEMAS["dictionaries"].field, (*COLUMNS, "origin")))


def as_table(ranking: Ranking) -> pa.Table:
    """A row for each term and each of its translations."""
    filled = ranking.filled
    positions, places = filled.nonzero()
    columns = {
        "source": pa.array(ranking.terms, pa.string()).take(positions),
        "target": pa.array(ranking.targets[filled], pa.string()),
        "rank": places.astype(np.int32) + 1,
        "score": ranking.scores[filled],
        "confidence": ranking.confidence[filled],
        "origin": pa.array(ranking.origins[filled], pa.string()),
    }
    return pa.table(columns, schema=SCHEMA)
