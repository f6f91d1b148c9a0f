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
    "not tested, and wrong",
    "right",
)
_CLOSE, _FAR, _MISSED, _UNTESTED, _RIGHT = range(len(KINDS))


@dataclass(frozen=True)
class GoldWords:
    """The counts of a result's gold words, and the columns of those that its page lists."""

    errors: dict[str, int]  # of the test words, by kind
    right: int
    unknown: int  # the run lacks them, so they are not tested
    without_target: int  # it has them, but none of their translations
    untested_right: int  # an encoder translates unknown words all the same
    untested_wrong: int
    columns: dict[str, Any]


def gold_words(predictions: pa.Table, most_right: int, target_rows: Mapping[str, int]) -> GoldWords:
    """Count a piece of `predictions/`, in order of frequency.

    Every error is listed, and the first `most_right` of the right words. A word's gold
    translations are sorted by `target_rows`, the places of the most frequent target words.
    """
    tested = predictions["tested"].to_numpy()
    is_known = predictions["frequency_rank"].is_valid().to_numpy()
    translated = tested | predictions["confidence"].is_valid().to_numpy()
    rank = predictions["rank"].fill_null(0).to_numpy()
    cases = {_RIGHT: rank == 1, _UNTESTED: ~tested, _MISSED: rank == 0, _FAR: rank > _NEAR}
    kind = np.select(list(cases.values()), list(cases), default=_CLOSE)
    is_right, is_wrong = tested & (rank == 1), translated & (rank != 1)
    listed = is_wrong | (is_right & (is_right.cumsum() <= most_right))
    table, counts = predictions.filter(listed), np.bincount(kind[tested], minlength=len(KINDS))
    gold = lists_of(table["gold"])
    for translations in gold:
        translations.sort(key=lambda word: target_rows.get(word, len(target_rows)))
    return GoldWords(
        errors={KINDS[error]: int(counts[error]) for error in (_CLOSE, _FAR, _MISSED)},
        right=int(counts[_RIGHT]),
        unknown=int(np.sum(~tested & ~is_known)),
        without_target=int(np.sum(~tested & is_known)),
        untested_right=int(np.sum(~tested & (rank == 1))),
        untested_wrong=int(np.sum(~tested & is_wrong)),
        columns={
            "sources": strings_of(table["source"]),
            "targets": lists_of(pc.list_slice(table["predicted"], 0, _SHOWN)),
            "gold": gold,
            "confidence": rounded(table["confidence"].fill_null(0).to_numpy()),
            "rank": rank[listed].tolist(),
            "kind": kind[listed].tolist(),
        },
    )
