"""A document analysis as tables of text, for the terminal and the HTML page alike."""

from collections import defaultdict
from dataclasses import replace

import pyarrow as pa

from distbli.report.grids import Grid, plain_console, print_grids
from distbli.store.analyses import read_analyses, read_part
from distbli.store.folder import RunFolder
from distbli.store.results import Row, config_of, differing, flat_settings, setting_text
from distbli.store.schemas import Piece

_ROWS = 10
_PRINTED_DIMENSIONS = 5


def analysis_titles(analyses: list[Row]) -> dict[Piece, str]:
    """A title for each analysis: its pair, and the settings that set it apart from the others."""
    settings = {
        Piece.of(row): flat_settings(config_of(row)) | {"seed": row["seed"]} for row in analyses
    }
    titles = {}
    for piece, flat in settings.items():
        apart = [f"{key}={setting_text(flat[key])}" for key in differing(flat, settings.values())]
        titles[piece] = " ".join([piece.pair, *apart])
    return titles


def dimensions_grid(dimensions: pa.Table, limit: int = _ROWS) -> Grid:
    """The first `limit` dimensions, each with how it relates to language, partners and length."""
    rows = [
        [
            str(row["dimension"]),
            f"{row['singular_value']:,.0f}",
            f"{row['language_separation']:.0%}",
            f"{row['partner_correlation']:.2f}",
            f"{row['length_correlation']:.2f}",
        ]
        for row in dimensions.slice(0, limit).to_pylist()
    ]
    header = ["dimension", "singular value", "separation", "partners", "length"]
    note = (
        "Separation is the share of documents on their language's side of zero. Partners is the "
        "correlation of the partners' coordinates, and length the rank correlation with size."
    )
    return Grid("Dimensions", header, rows, names=0, notes=[note])


def query_grids(queries: pa.Table) -> list[Grid]:
    """A grid for each queried term, of its most relevant documents."""
    by_term = defaultdict(list)
    for row in queries.to_pylist():
        if row["rank"] <= _ROWS:
            figures = [str(row["rank"]), f"{row['similarity']:z.3f}", f"{row['count']:,}"]
            by_term[row["term"]].append([row["language"], row["document"], *figures])
    header = ["language", "document", "rank", "similarity", "count"]
    return [Grid(f"Query: {term}", header, rows, names=2) for term, rows in by_term.items()]


def documents_grid(documents: pa.Table, piece: Piece) -> Grid:
    """The least symmetric pairs of documents, with their lengths."""
    rows = documents.drop_columns("coordinates").to_pylist()
    pairs = zip(rows[: len(rows) // 2], rows[len(rows) // 2 :], strict=True)
    cells = [
        [src["document"], f"{src['words']:,}", f"{tgt['words']:,}", f"{src['symmetry']:.3f}"]
        for src, tgt in sorted(pairs, key=lambda pair: pair[0]["symmetry"])[:_ROWS]
    ]
    header = ["document", f"{piece.src} words", f"{piece.tgt} words", "symmetry"]
    note = "Symmetry is 1 where partners relate to their own language's other documents alike."
    return Grid("Least symmetric documents", header, cells, notes=[note])


def terms_grid(symmetry: pa.Table, piece: Piece, limit: int = _ROWS) -> Grid:
    """The `limit` least symmetric pairs of terms, with their counts."""
    rows = [
        [
            row["source"],
            row["target"],
            f"{row['source_count']:,}",
            f"{row['target_count']:,}",
            f"{row['symmetry']:.2f}",
            f"{row['top_overlap']:.0%}",
        ]
        for row in symmetry.slice(0, limit).to_pylist()
    ]
    counts = [f"{piece.src} count", f"{piece.tgt} count"]
    note = (
        "Symmetry is the correlation of a term's query with its translation's, and overlap the "
        "share of their best documents that are partners."
    )
    header = [piece.src, piece.tgt, *counts, "symmetry", "overlap"]
    return Grid("Least symmetric terms", header, rows, names=2, notes=[note])


def print_analyses(folder: RunFolder, pieces: list[Piece]) -> None:
    """Print the leading dimensions, the queries and the least symmetric terms of these analyses."""
    console = plain_console()
    analyses = [row for row in read_analyses(folder) if Piece.of(row) in pieces]
    titles = analysis_titles(analyses)
    for row in analyses:
        piece = Piece.of(row)
        grids = [
            dimensions_grid(read_part(folder, "lsa_dimensions", piece), limit=_PRINTED_DIMENSIONS),
            *query_grids(read_part(folder, "lsa_queries", piece)),
            terms_grid(read_part(folder, "lsa_symmetry", piece), piece),
        ]
        print_grids(
            replace(grid, title=f"{grid.title} ({titles[piece]})") for grid in grids if grid.rows
        )
        if row["warning"]:
            console.print(f"{titles[piece]}: {row['warning']}", soft_wrap=True)
    if analyses:
        where = f"Results are in {folder.name}; `distbli report` draws the maps"
        console.print(where, soft_wrap=True)
