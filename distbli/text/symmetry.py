"""How closely the two languages mirror each other in a map of parallel documents."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from distbli.core.arrays import unit_rows
from distbli.text.document_lsa import DocumentSpace

_TOP_DOCUMENTS = 10
_TERMS_PER_BLOCK = 1024


@dataclass(frozen=True)
class DimensionSummary:
    """How one dimension relates to the documents' languages, partners and lengths."""

    dimension: int  # from 1
    singular_value: float
    language_separation: float  # share of documents on their language's side of zero, 0.5 to 1
    partner_correlation: float  # of the partners' coordinates: 1 alike, -1 mirrored
    length_correlation: float  # rank correlation with the documents' lengths


@dataclass(frozen=True)
class TermSymmetry:
    """How alike a term and its translation rank the documents of their own languages."""

    source: str
    target: str
    source_count: int
    target_count: int
    symmetry: float  # correlation of the two queries' cosines over the document pairs
    top_overlap: float  # share of the ten best pairs (at most half of all) that both return
    source_best: str  # the document that each ranks first
    target_best: str


def summarise_dimensions(space: DocumentSpace) -> list[DimensionSummary]:
    """A summary of each dimension of the space, the largest singular value first."""
    source, target = space.document_coordinates.transpose(0, 2, 1)
    one_way = ((source > 0).mean(axis=1) + (target <= 0).mean(axis=1)) / 2
    partners = _correlations(source, target)
    ranks = rankdata(np.hstack([source, target]), axis=1)
    lengths = _correlations(ranks, rankdata(space.document_lengths.ravel()))
    columns = (space.singular_values, np.maximum(one_way, 1 - one_way), partners, lengths)
    rows = np.column_stack(columns).tolist()
    return [DimensionSummary(dimension, *row) for dimension, row in enumerate(rows, start=1)]


def document_symmetry(space: DocumentSpace) -> np.ndarray:
    """For each pair of documents, how alike the two relate to their own language's others.

    It is the correlation of their cosines with those others, from -1 to 1.
    """
    sides = unit_rows(space.document_coordinates)
    # A document's cosine with itself is 1 on both sides, and would flatter the correlation.
    cosines = ([np.delete(side @ side[at], at) for side in sides] for at in range(len(space.names)))
    return np.array([_correlations(*both) for both in cosines])


def term_symmetry(
    space: DocumentSpace, translations: Iterable[tuple[str, str]], *, min_count: int = 5
) -> list[TermSymmetry]:
    """One row for each (source, target) pair of terms, the least symmetric first.

    A pair is left out unless each term occurs `min_count` times in its own language's documents.
    """
    index = space.term_index
    known = [(index[a], index[b]) for a, b in translations if a in index and b in index]
    pairs = np.array(list(dict.fromkeys(known)), np.int64).reshape(-1, 2)
    pairs = pairs[(space.term_counts[[0, 1], pairs] >= min_count).all(axis=1)]
    top = min(_TOP_DOCUMENTS, len(space.names) // 2)
    rows = []
    for start in range(0, len(pairs), _TERMS_PER_BLOCK):
        block = pairs[start : start + _TERMS_PER_BLOCK]
        left, right = (space.similarities(block[:, side])[:, side] for side in (0, 1))
        best = (np.argsort(-side, axis=1, kind="stable")[:, :top] for side in (left, right))
        found = zip(block, _correlations(left, right), *best, strict=True)
        for (source, target), symmetry, source_top, target_top in found:
            rows.append(
                TermSymmetry(
                    source=space.terms[source],
                    target=space.terms[target],
                    source_count=int(space.term_counts[0, source]),
                    target_count=int(space.term_counts[1, target]),
                    symmetry=float(symmetry),
                    top_overlap=len(set(source_top) & set(target_top)) / top,
                    source_best=space.names[source_top[0]],
                    target_best=space.names[target_top[0]],
                )
            )
    return sorted(rows, key=lambda row: row.symmetry)


def _correlations(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Pearson's r along the last axis; 0 where a side is constant."""
    left, right = (unit_rows(x - x.mean(axis=-1, keepdims=True)) for x in (left, right))
    return np.clip((left * right).sum(axis=-1), -1, 1)
