"""A result's gold words by how they fared, for the list on its page."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.evaluation.measures import CUTOFFS
from distbli.report.excerpts import lists_of, rounded, strings_of

_NEAR, _SHOWN = 5, 3
KINDS = (
    f"a gold word ranks 2 to {_NEAR}",
    f"a gold word ranks {_NEAR + 1} to {CUTOFFS[-1]}",
    f"no gold word in the first {CUTOFFS[-1]}",
    "no vector, and wrong by the encoder",
    "right",
)
_BY_ENCODER, _RIGHT = 3, 4


@dataclass(frozen=True)
class GoldWords:
    """The counts of a result's gold words, and the columns of those that its page lists."""

    errors: dict[str, int]  # of the test words, by kind
    right: int
    without_vector: int
    without_target: int  # they have a vector, but none of their translations has
    by_encoder: tuple[int, int]  # of those without a vector: right, and translated
    columns: dict[str, Any]


def gold_words(predictions: pa.Table, most_right: int, target_rows: Mapping[str, int]) -> GoldWords:
    """Count a piece of `predictions/`, in order of frequency.

    Every error is listed, and the first `most_right` of the right words. A word's gold
    translations are sorted by `target_rows`, the places of the most frequent target words.
    """
    tested = predictions["tested"].to_numpy()
    has_vector = predictions["frequency_rank"].is_valid().to_numpy()
    translated = tested | predictions["confidence"].is_valid().to_numpy()
    rank = predictions["rank"].fill_null(0).to_numpy()
    kind = np.select([rank == 1, ~tested, rank == 0, rank > _NEAR], [_RIGHT, _BY_ENCODER, 2, 1], 0)
    is_right = tested & (rank == 1)
    listed = translated & (rank != 1) | is_right & (is_right.cumsum() <= most_right)
    table, counts = predictions.filter(listed), np.bincount(kind[tested], minlength=len(KINDS))
    gold = lists_of(table["gold"])
    for own in gold:
        if len(own) > 1:
            own.sort(key=lambda word: target_rows.get(word, len(target_rows)))
    return GoldWords(
        errors=dict(zip(KINDS[:_BY_ENCODER], counts.tolist(), strict=False)),
        right=int(counts[_RIGHT]),
        without_vector=int(np.sum(~has_vector)),
        without_target=int(np.sum(has_vector & ~tested)),
        by_encoder=(int(np.sum(~tested & (rank == 1))), int(np.sum(~tested & translated))),
        columns={
            "sources": strings_of(table["source"]),
            "targets": lists_of(pc.list_slice(table["predicted"], 0, _SHOWN)),
            "gold": gold,
            "confidence": rounded(table["confidence"].to_numpy()),
            "rank": rank[listed].tolist(),
            "kind": kind[listed].tolist(),
        },
    )
