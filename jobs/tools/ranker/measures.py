"""How well confidence holds, and the table that says so."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from examples import Examples, read_gold
from pairs import ENGLISH, Direction

from distbli.rank.ranker import weigh
from distbli.rank.weights import Weights

_SURE = 0.9
_HEADER = (
    *("tables", "gold", "side", "directions", "P@1", "P@10", "confidence", "calibration error"),
    *("worst", "right at 0.9", "the same, pooled", "at 0.8, pooled", "yield", "of all gold words"),
)
_GOLD_NAMES = {"open": "open", "closed": "5000-6500", "vectorless": "5000-6500 without a vector"}


class First(NamedTuple):
    """Each word's first translation."""

    confidence: np.ndarray
    right: np.ndarray
    is_copy: np.ndarray
    in_ten: np.ndarray  # whether one of its first ten is right


def first_translations(examples: Examples, sets: Sequence[Weights]) -> First:
    """What the ranker makes of the examples with these weights."""
    logits, odds = weigh(columns := dict(examples.columns), examples.rivals, sets)
    order = np.argsort(np.where(examples.rivals, -logits, np.inf), axis=1, kind="stable")
    at = np.arange(len(order)), order[:, 0]
    same = columns["same"] > 0 if "same" in columns else examples.copies
    in_ten = np.take_along_axis(examples.right, order[:, :10], 1).max(axis=1)
    return First(1 / (1 + np.exp(-odds[at].astype(float))), examples.right[at], same[at], in_ten)


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy over ten bins, weighted by their words."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(bins))


def yield_of(confidence: np.ndarray, right: np.ndarray) -> float:
    """The largest share of the words, taken by falling confidence, that is 90% right."""
    hits = np.cumsum(right[np.argsort(-confidence, kind="stable")])
    enough = np.flatnonzero(hits >= 0.9 * np.arange(1, len(hits) + 1))
    return (enough[-1] + 1) / len(hits) if len(enough) else 0.0


def print_report(
    name: str, held_out: Iterable[tuple[Direction, Sequence[Weights]]], muse: Path
) -> None:
    """Print means over languages, for directions with weights that have not seen their language."""
    groups: dict[tuple[str, ...], list[tuple[str, First]]] = defaultdict(list)
    shares: dict[tuple[str, ...], list[float]] = defaultdict(list)
    rejected = []
    for direction, sets in held_out:
        pair = "-".join(direction.languages)
        side = "into English" if direction.languages[1] == ENGLISH else "from English"
        for part in direction.parts.keys() & _GOLD_NAMES if ENGLISH in direction.languages else ():
            key = direction.kind, _GOLD_NAMES[part], side if "," not in direction.kind else "both"
            groups[key].append((pair, first_translations(direction.parts[part], sets)))
            if part != "open":  # over these two parts, the shares add up to `p_at_1_all`
                gold = read_gold(muse / f"{pair}.5000-6500.txt", *direction.languages)
                shares[key].append(groups[key][-1][1].right.sum() / len(gold))
        if "freedict" in direction.parts:
            found = first_translations(direction.parts["freedict"], sets)
            sure = found.is_copy & (found.confidence >= _SURE)
            rejected.append(f"{pair} {np.sum(sure & ~found.right)} of {sure.sum()}")
    print(f"\n{name}\n\n| {' | '.join(_HEADER)} |\n" + "| --- " * len(_HEADER) + "|")
    for labels, own in sorted(groups.items()):
        firsts = [one for _, one in own]
        errors = [calibration_error(one.confidence, one.right) for one in firsts]
        sure = [one.right[one.confidence >= _SURE] for one in firsts]
        means = [[one.right.mean(), one.in_ten.mean(), one.confidence.mean()] for one in firsts]
        worst = [f"{own[at][0]} {100 * errors[at]:.1f}" for at in np.argsort(errors)[:-3:-1]]
        cells = [
            *(f"{100 * mean:.1f}" for mean in (*np.mean(means, axis=0), np.mean(errors))),
            ", ".join(worst),
            _percent([one.mean() for one in sure if len(one)]),
            _percent(np.concatenate(sure)),
            _percent(np.concatenate([one.right[one.confidence >= 0.8] for one in firsts])),
            _percent([yield_of(one.confidence, one.right) for one in firsts]),
            _percent(shares[labels]),
        ]
        print("|", " | ".join([*labels, str(len(own)), *cells]), "|")
    if rejected:
        print("\nCopies at 0.9 or more that FreeDict rejects:", ", ".join(sorted(rejected)))


def _percent(values: Sequence[float] | np.ndarray) -> str:
    return f"{100 * np.mean(values):.1f}" if len(values) else "-"
