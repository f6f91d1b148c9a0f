"""From an analysis of parallel documents to the rows of its tables."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from distbli.store.analyses import as_table, points
from distbli.text.analysis import Analysis
from distbli.text.document_lsa import DocumentSpace, query_documents
from distbli.text.symmetry import document_symmetry, summarise_dimensions


def analysis_tables(analysis: Analysis) -> dict[str, pa.Table]:
    """The analysis as tables by name, without the queries and the four columns of a piece."""
    space = analysis.space
    contents: dict[str, Any] = {
        "lsa_documents": {
            "language": [language for language in space.languages for _ in space.names],
            "document": space.names * 2,
            "words": space.document_lengths.ravel(),
            "symmetry": np.tile(document_symmetry(space), 2),
            "coordinates": points(np.vstack(list(space.document_coordinates))),
        },
        "lsa_terms": {
            "term": space.terms,
            "source_count": space.term_counts[0],
            "target_count": space.term_counts[1],
            "cognate": space.cognates,
            "coordinates": points(space.term_coordinates),
        },
        "lsa_dimensions": list(map(asdict, summarise_dimensions(space))),
        "lsa_symmetry": list(map(asdict, analysis.term_pairs)),
    }
    return {name: as_table(name, content) for name, content in contents.items()}


def query_table(space: DocumentSpace, terms: list[str]) -> pa.Table:
    """For each term, the documents ranked by it, without the four columns of a piece."""
    rows = [{"term": term} | asdict(row) for term in terms for row in query_documents(space, term)]
    return as_table("lsa_queries", rows)
