"""The report's page for each analysis of parallel documents."""

from typing import Any

import numpy as np
import pyarrow as pa

from distbli.report import document_grids, plots
from distbli.report.pages import write_page
from distbli.store.analyses import coordinates, read_analyses, read_part
from distbli.store.folder import RunFolder
from distbli.store.records import fingerprint
from distbli.store.results import Row
from distbli.store.schemas import Piece

_DRAWN_TERMS = 3000
_LISTED_TERMS = 50
_MAP_HEIGHT = 480


def write_pages(folder: RunFolder) -> list[tuple[str, str]]:
    """Write a page for each analysis of documents; return each page's title and file name."""
    analyses, pages = read_analyses(folder), []
    titles = document_grids.analysis_titles(analyses)
    for row in analyses:
        piece = Piece.of(row)
        title, name = f"Documents of {titles[piece]}", f"documents-{fingerprint(piece)[:12]}.html"
        values = {} if row["error"] else _page_values(folder, row)
        values |= {"title": title, "topics": ["documents"], "analysis": row}
        write_page(folder, name, "documents.html", **values)
        pages.append((title, name))
    return pages


def _page_values(folder: RunFolder, analysis: Row) -> dict[str, Any]:
    piece, axes = Piece.of(analysis), analysis["axes"]
    names = "dimensions", "documents", "terms", "queries", "symmetry"
    tables = (read_part(folder, f"lsa_{name}", piece) for name in names)
    dimensions, documents, terms, queries, symmetry = tables
    facts = {
        "document pairs": f"{len(documents) // 2:,}",
        "terms": f"{len(terms):,}",
        "cognates": f"{np.count_nonzero(terms['cognate']):,}",
        "median symmetry of documents": f"{np.median(documents['symmetry']):.2f}",
    }
    if len(symmetry):
        label = f"median symmetry of {len(symmetry):,} translations"
        facts[label] = f"{np.median(symmetry['symmetry']):.2f}"
    return {
        "facts": facts,
        "document_map": document_map(documents, piece, axes),
        "term_map": term_map(terms, piece, axes),
        "drawn_terms": min(len(terms), _DRAWN_TERMS),
        "dimensions": document_grids.dimensions_grid(dimensions),
        "queries": document_grids.query_grids(queries),
        "documents": document_grids.documents_grid(documents, piece),
        "terms": document_grids.terms_grid(symmetry, piece, limit=_LISTED_TERMS),
    }


def document_map(documents: pa.Table, piece: Piece, axes: list[int]) -> plots.Figure:
    """A plot of both languages' documents on two `axes`, with a line between partners."""
    sides = _on_axes(documents, axes).reshape(2, -1, 2)
    names = documents["document"].to_pylist()[: sides.shape[1]]
    traces = [plots.links(sides[0], sides[1])]
    for at, language in enumerate((piece.src, piece.tgt)):
        traces.append(plots.series(sides[at], style=at, mode="markers", name=language, hover=names))
    return _map(traces, axes)


def term_map(terms: pa.Table, piece: Piece, axes: list[int]) -> plots.Figure:
    """A plot of terms on two `axes`. It leaves out those that crowd near the origin."""
    points = _on_axes(terms, axes)
    drawn = np.argsort(-np.linalg.norm(points, axis=1), kind="stable")[:_DRAWN_TERMS]
    points, terms = points[drawn], terms.take(drawn)
    source, target = (terms[name].to_numpy() > 0 for name in ("source_count", "target_count"))
    groups = {piece.src: source & ~target, piece.tgt: target & ~source}
    groups["cognate (in both)"] = source & target
    traces = []
    for style, (name, chosen) in enumerate(groups.items()):
        words = terms["term"].filter(chosen).to_pylist()
        traces.append(plots.words_at(points[chosen], words, style=style, name=name, hover=words))
    return _map(traces, axes)


def _on_axes(table: pa.Table, axes: list[int]) -> np.ndarray:
    return coordinates(table)[:, np.array(axes) - 1]


def _map(traces: list[plots.Trace], axes: list[int]) -> plots.Figure:
    x, y = ({"title": f"dimension {axis}", "zeroline": True} for axis in axes)
    return plots.figure(traces, x=x, y=y, height=_MAP_HEIGHT, zoom=True)
