"""Ranked translations as the rows of `dictionaries/`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.core.ranking import Ranking
from distbli.store.schemas import SCHEMAS, Piece, encode_columns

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


def first_terms(table: pa.Table, count: int | None) -> pa.Table:
    """The rows of the first `count` source terms, or all. A term's rows stand together."""
    starts = np.flatnonzero(table["rank"].to_numpy() == 1)
    return table if count is None or count >= len(starts) else table.slice(0, starts[count])


def is_copy(table: pa.Table) -> pa.ChunkedArray:
    """For each row, whether its target is its source again, apart from capitals."""
    return pc.equal(pc.utf8_lower(table["source"]), pc.utf8_lower(table["target"]))


def without_copies(table: pa.Table) -> pa.Table:
    """The rows that are no copies, of the terms whose first translation is no copy either.

    What follows "london" among the translations of "london" is only some other town.
    """
    copies = is_copy(table)
    copied_terms = table["source"].filter(pc.and_(copies, pc.equal(table["rank"], 1)))
    return table.filter(pc.invert(pc.or_(copies, pc.is_in(table["source"], copied_terms))))


def encode_dictionary(piece: Piece, table: pa.Table) -> bytes:
    """The rows of `as_table`, with their copies marked, as the bytes of a Parquet file."""
    columns = {name: table[name] for name in SCHEMA.names}
    return encode_columns("dictionaries", piece, columns | {"is_copy": is_copy(table)})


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
