"""What ends `distbli lsa` in the terminal."""

from distbli.report import document_grids
from distbli.report.grids import plain_console, terminal_table
from distbli.store.analyses import read_analyses, read_part
from distbli.store.folder import RunFolder
from distbli.store.schemas import Piece

_DIMENSIONS, _DOCUMENTS, _TERMS = 5, 10, 10


def print_analyses(folder: RunFolder, pieces: list[Piece]) -> None:
    """Print the leading dimensions, the queries and the least symmetric terms of these analyses."""
    console = plain_console()
    analyses = [row for row in read_analyses(folder) if Piece.of(row) in pieces]
    titles = document_grids.analysis_titles(analyses)
    for row in analyses:
        piece = Piece.of(row)
        dimensions, queries, symmetry = (
            read_part(folder, f"lsa_{name}", piece)
            for name in ("dimensions", "queries", "symmetry")
        )
        grids = [
            document_grids.dimensions_grid(dimensions, _DIMENSIONS),
            *document_grids.query_grids(queries, _DOCUMENTS),
            document_grids.terms_grid(symmetry, piece, _TERMS),
        ]
        for grid in filter(lambda grid: grid.rows, grids):
            console.print(f"{grid.title} ({titles[piece]})", terminal_table(grid), "", sep="\n")
        if row["warning"]:
            console.print(f"{titles[piece]}: {row['warning']}", soft_wrap=True)
    if analyses:
        console.print(
            f"Results are in {folder.name}; `distbli report` draws the maps", soft_wrap=True
        )
