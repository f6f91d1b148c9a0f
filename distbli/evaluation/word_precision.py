"""Precision word by word: on the words that configs share, and by frequency or confidence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from distbli.evaluation.aggregates import shared_keys
from distbli.evaluation.bootstrap import share_interval
from distbli.evaluation.measures import CUTOFFS

# Each tested word's rank of its first right translation, in every seed that held it out.
Ranks = Mapping[str, Sequence[float]]
_CUTOFF_OF = {f"p_at_{k}": k for k in CUTOFFS}


@dataclass(frozen=True)
class Band:
    """The words whose frequency rank or confidence lies from `first` to `last`."""

    first: float
    last: float
    centre: float  # their mean
    words: int
    precision: float
    low: float
    high: float


def word_scores(ranks: Ranks, measure: str) -> dict[str, float]:
    """Each word's P@k or reciprocal rank, averaged over seeds; empty for any other measure."""
    if measure == "mrr":
        return {word: fmean([1 / rank for rank in own]) for word, own in ranks.items()}
    if (k := _CUTOFF_OF.get(measure)) is None:
        return {}
    return {word: sum(rank <= k for rank in own) / len(own) for word, own in ranks.items()}


def scores_by_word(ranks: Callable[..., Ranks], measure: str) -> dict[str, float]:
    """Like `word_scores`, for every measure that has any. `ranks(among=)` gives its words."""
    if measure in ("p_at_1_all", "p_at_1_different"):
        return word_scores(ranks(among=measure.removeprefix("p_at_1_")), "p_at_1")
    return {} if measure == "signal" else word_scores(ranks(among="tested"), measure)


def shared_precision(variants: Sequence[Ranks]) -> tuple[int, list[list[float]]]:
    """The number of words that all variants tested, and each one's precision at CUTOFFS on them."""
    if not (words := shared_keys(variants)):
        return 0, []
    common = ({word: ranks[word] for word in words} for ranks in variants)
    curves = [[fmean(word_scores(own, name).values()) for name in _CUTOFF_OF] for own in common]
    return len(words), curves


def precision_bands(values: np.ndarray, right: np.ndarray, count: int) -> list[Band]:
    """Sort words by `values` into up to `count` equal bands, each with its share of `right`."""
    bands = []
    for part in filter(len, np.array_split(np.argsort(values, kind="stable"), count)):
        own, hits = values[part].astype(float), int(right[part].sum())
        interval = share_interval(hits, len(part))
        bands.append(Band(own[0], own[-1], own.mean(), len(part), hits / len(part), *interval))
    return bands
