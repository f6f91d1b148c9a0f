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


def as_ranking(table: pa.Table, k: int) -> Ranking:
    """The first k ranks of a dictionary's rows."""
    table = table.filter(table["rank"].to_numpy() <= k)
    terms = table["source"].combine_chunks().dictionary_encode()
    ranking = Ranking.empty(terms.dictionary.to_pylist(), k)
    places = terms.indices.to_numpy(), table["rank"].to_numpy() - 1
    ranking.targets[places] = table["target"].to_numpy()
    ranking.scores[places] = table["score"].to_numpy()
    ranking.confidence[places] = table["confidence"].to_numpy()
    ranking.origins[places] = table["origin"].to_numpy()
    return ranking
