"""The tables of `distbli lsa`. docs/text.md explains each column."""

from typing import Any

import numpy as np
import pyarrow as pa

from distbli.store.folder import RunFolder
from distbli.store.results import Row
from distbli.store.schemas import Piece, encode_table, piece_schema

ANALYSES = "lsa_analyses"
_TEXT, _INT, _FLOAT = pa.string(), pa.int64(), pa.float64()
_POINT = pa.list_(pa.float32())
_COLUMNS = {
    ANALYSES: {"config": _TEXT, "axes": pa.list_(_INT), "warning": _TEXT, "error": _TEXT},
    "lsa_dimensions": {
        "dimension": _INT,
        "singular_value": _FLOAT,
        "language_separation": _FLOAT,
        "partner_correlation": _FLOAT,
        "length_correlation": _FLOAT,
    },
    "lsa_documents": {
        "language": _TEXT,
        "document": _TEXT,
        "words": _INT,
        "symmetry": _FLOAT,
        "coordinates": _POINT,
    },
    "lsa_terms": {
        "term": _TEXT,
        "source_count": _INT,
        "target_count": _INT,
        "cognate": pa.bool_(),
        "coordinates": _POINT,
    },
    "lsa_queries": {
        "term": _TEXT,
        "rank": _INT,
        "language": _TEXT,
        "document": _TEXT,
        "similarity": _FLOAT,
        "count": _INT,
    },
    "lsa_symmetry": {
        "source": _TEXT,
        "target": _TEXT,
        "source_count": _INT,
        "target_count": _INT,
        "symmetry": _FLOAT,
        "top_overlap": _FLOAT,
        "source_best": _TEXT,
        "target_best": _TEXT,
    },
}


def as_table(name: str, content: list[Row] | dict[str, Any]) -> pa.Table:
    """These rows or columns as the table of that name, without the four columns of its piece."""
    build = pa.Table.from_pylist if isinstance(content, list) else pa.Table.from_pydict
    return build(content, pa.schema(_COLUMNS[name]))


def points(rows: np.ndarray) -> pa.Array:
    """A matrix as a column of coordinates."""
    return pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1]).cast(_POINT)


def coordinates(table: pa.Table) -> np.ndarray:
    """The column of that name as a matrix."""
    return table["coordinates"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)


def write_analysis(folder: RunFolder, piece: Piece, row: Row, tables: dict[str, pa.Table]) -> None:
    """Replace an analysis: its `row`, which goes last, and its pieces of these other tables."""
    for name, columns in _COLUMNS.items():
        folder.create_table(name, piece_schema(**columns))
    files = {}
    for name, table in (tables | {ANALYSES: as_table(ANALYSES, [row])}).items():
        keys = [pa.repeat(value, len(table)) for value in piece]
        schema = piece_schema(**_COLUMNS[name])
        files[name] = encode_table(pa.table([*keys, *table.columns], schema=schema))
    folder.replace_pieces(piece, files)


def read_analyses(folder: RunFolder) -> list[Row]:
    """The row of every analysis in the folder, sorted by piece."""
    tables = (folder.read_parquet(ANALYSES, name) for name in folder.file_stamps(ANALYSES))
    return sorted((row for table in tables for row in table.to_pylist()), key=Piece.of)


def read_part(folder: RunFolder, table: str, piece: Piece) -> pa.Table:
    """One analysis's piece of a table."""
    return folder.read_parquet(table, piece.file_name)
