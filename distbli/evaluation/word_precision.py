"""Precision word by word: on the words that configs share, and by frequency."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from distbli.evaluation.aggregates import shared_keys
from distbli.evaluation.bootstrap import Interval, share_interval
from distbli.evaluation.measures import CUTOFFS

# Each tested word's rank of its first right translation, in every seed that held it out.
Ranks = Mapping[str, Sequence[float]]
_BAND_WORDS = 40  # at least, or a band's precision is noise
_MOST_BANDS = 10
_CUTOFF_OF = {f"p_at_{k}": k for k in CUTOFFS}


@dataclass(frozen=True)
class Band:
    """The words whose frequency rank lies from `first` to `last`."""

    first: float
    last: float
    centre: float  # their mean
    words: int
    precision: float
    interval: Interval


def word_scores(ranks: Ranks, measure: str) -> dict[str, float]:
    """Each word's P@k or reciprocal rank, averaged over seeds."""
    if measure == "mrr":
        return {word: fmean([1 / rank for rank in seeds]) for word, seeds in ranks.items()}
    k = _CUTOFF_OF.get(measure, 1)  # p_at_1_all and p_at_1_different differ only in their words
    return {word: fmean([rank <= k for rank in seeds]) for word, seeds in ranks.items()}


def shared_precision(variants: Sequence[Ranks]) -> tuple[int, list[list[float]]]:
    """The number of words that all variants tested, and each one's precision at CUTOFFS on them."""
    if not (words := shared_keys(variants)):
        return 0, []
    common = ({word: ranks[word] for word in words} for ranks in variants)
    curves = [[fmean(word_scores(ranks, k).values()) for k in _CUTOFF_OF] for ranks in common]
    return len(words), curves


def precision_bands(values: np.ndarray, right: np.ndarray) -> list[Band]:
    """Sort words by `values` into bands of equal size, each with its share of `right`."""
    count = min(max(len(values) // _BAND_WORDS, 1), _MOST_BANDS)
    bands = []
    for part in filter(len, np.array_split(np.argsort(values, kind="stable"), count)):
        members, hits = values[part].astype(float), int(right[part].sum())
        bands.append(
            Band(
                first=members[0],
                last=members[-1],
                centre=members.mean(),
                words=len(part),
                precision=hits / len(part),
                interval=share_interval(hits, len(part)),
            )
        )
    return bands
