"""Fit the weights for candidates from parallel text, and test them with each language left out.

The fit sees the `fit` halves of some folders with text/ and gold/, and the Hansard in cuts of many
sizes. The report is on their `test` halves, each by weights that saw nothing of its language.
`make ranker-links` calls this.
"""

import argparse
import json
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import score_terms
import text_examples as texts
from fitting import fit_network, listwise, logistic
from text_examples import Examples

from distbli.rank import weights
from distbli.rank.network import Network
from distbli.rank.ranker import order_columns, weigh
from distbli.rank.weights import Weights

_ABOUT = {
    "version": 1,
    "fitted_on": "half of the terms of GATITOS in OLDI Seed's 30 languages, of TICO-19's termbase "
    "in its ten and of WMT23's German terminology task, and the training words of MUSE's "
    "dictionaries (Conneau et al. 2018) between French and English on the Canadian Hansard",
    "licence": "CC BY-NC 4.0",
}
_FOLDS = 4
_RANKS = 3  # whose confidence is fitted
_ORDER, _CONFIDENCE = ((48, 16), 8), ((32, 16), 4)  # hidden layers and epochs
_LEAST_USED = 0.03  # of the heaviest candidate's weight
_PIECE, _PIECE_DOUBT = 0.5, 10.0  # from this value of a `piece` column, log odds fall so steeply
_DECAY = 1.2
_FEW_TERMS = 600  # a gold is shown to the fit twice, or as often as makes so many terms
_WITH_SEGMENTS = 6  # one language in so many is also fitted with terms as lines of their own
_RARE = 4  # occurrences


@dataclass(frozen=True)
class Case:
    """The examples of one text."""

    language: str
    for_order: list[Examples]
    for_confidence: list[Examples]
    tested: list[Examples]
    has_open_gold: bool = False  # which lists words whether or not the text has their translation


def term_case(folder: Path, language: str, adds_segments: bool) -> Case:
    """English and one language of a folder with text/ and gold/."""
    english, other = (texts.read_side(folder / "text", name) for name in ("en", language))
    fit, test = (texts.read_half(_gold_file(folder, language), half) for half in ("fit", "test"))
    bitext = texts.linked({"en": english, language: other})
    forth = [texts.examine(bitext, fit)] * max(2, _FEW_TERMS // len(fit))
    back = texts.examine(bitext.reversed(), texts.inverted(fit))
    if adds_segments:
        longer = texts.with_segments(english, other, fit)
        forth.append(texts.examine(texts.linked({"en": longer[0], language: longer[1]}), fit))
    numbers = texts.number_examples(bitext.reversed())
    # Inverted golds flatter the confidence, but no others have sources without spaces.
    from_unspaced = [back] if bitext.target.cutting.pieces.syllables else []
    phrases = texts.composed_phrases(bitext, fit)
    composed = [texts.examine(bitext, phrases)] if phrases else []
    return Case(
        language,
        for_order=[*forth, back, *composed],
        for_confidence=[*forth, numbers, *from_unspaced],
        tested=[texts.examine(bitext, test)],
    )


def hansard_case(folder: Path, cut: tuple[int, int, float]) -> Case:
    """One cut of the folder that benchmarks/prepare_hansard.py wrote."""
    bitext = texts.hansard_cut(folder / "hansard", *cut)
    fitted = list(texts.hansard_examples(bitext, folder / "hansard-fit"))
    numbers = texts.number_examples(bitext)
    tested = list(texts.hansard_examples(bitext, folder / "hansard-gold"))
    return Case(
        "fr",
        for_order=fitted * (2 if cut[0] == 1 else 1),  # the only large text
        for_confidence=[*fitted, *fitted, numbers],
        tested=tested,
        has_open_gold=True,
    )


def _gold_file(folder: Path, language: str) -> Path:
    return folder / "gold" / f"en-{language}.tsv.gz"


def _languages(folder: Path) -> list[str]:
    files = sorted((folder / "gold").glob("en-*.tsv.gz"))
    return [file.name.removeprefix("en-").removesuffix(".tsv.gz") for file in files]


def _cached(file: Path, make: Callable[[], Case]) -> Case:
    if not file.exists():
        file.write_bytes(pickle.dumps(make()))
    return pickle.loads(file.read_bytes())


def _table(evidence: dict[str, np.ndarray], at: Any) -> np.ndarray:
    return np.stack([column[at] for column in evidence.values()], axis=-1, dtype=np.float32)


def _is_solvable(examples: Examples) -> np.ndarray:
    """Whether a term has a right candidate that the text really uses for it.

    A listed translation that the text hardly uses would teach the order to overrule the text.
    """
    shares = examples.evidence["span_share"]
    return (examples.right & (shares >= _LEAST_USED * shares[:, :1])).any(axis=1)


def fit(cases: Sequence[Case]) -> dict[str, Any]:
    """The JSON of both networks."""
    ordered = [(one, _is_solvable(one)) for case in cases for one in case.for_order]
    names = list(ordered[0][0].evidence)
    table = np.concatenate([_table(one.evidence, solvable) for one, solvable in ordered])
    right = np.concatenate([one.right[solvable] for one, solvable in ordered])
    present = np.concatenate([one.present[solvable] for one, solvable in ordered])
    stored_order = fit_network(names, table, listwise, [right, present], *_ORDER, decay=_DECAY)

    order, tables, labels = Network.of(stored_order), [], []
    shown = [(one, case.has_open_gold) for case in cases for one in case.for_confidence]
    for one, has_open_gold in shown:
        logits = order(one.evidence, one.present.shape)
        evidence = one.evidence | order_columns(logits, one.present)
        # Most golds list only terms whose translation stands beside them. For a rare term, that
        # gives the answer away.
        is_fair = has_open_gold | (one.evidence["distinct"][:, 0] > np.log1p(_RARE + 0.5))
        rows = np.flatnonzero(one.present[:, 0] & is_fair)
        best = np.argsort(np.where(one.present, -logits, np.inf), axis=1, kind="stable")
        at = rows[:, None], best[rows, :_RANKS]
        tables.append(_table(evidence, at))
        labels.append(one.right[at].astype(np.float32))
    table, given = np.concatenate(tables), [np.concatenate(labels)]
    confidence = fit_network(list(evidence), table, logistic, given, *_CONFIDENCE)
    return {"about": _ABOUT, "order": stored_order, "confidence": doubting_pieces(confidence)}


def doubting_pieces(stored: dict[str, Any]) -> dict[str, Any]:
    """The network with further units that lower the odds of pieces.

    A piece of a word or of a fixed phrase is no entry, whatever it is linked to. No gold says so.
    """
    (first, first_biases), (second, second_biases), ((last,), last_biases) = stored["layers"]
    pieces = [
        [float(name == column) for name in stored["columns"]]
        for column in ("term_piece", "target_piece")
    ]
    summed = [0.0] * len(first) + [1.0, 1.0]
    layers = [
        ([*first, *pieces], [*first_biases, -_PIECE, -_PIECE]),
        ([*([*row, 0.0, 0.0] for row in second), summed], [*second_biases, 0.0]),
        ([[*last, -_PIECE_DOUBT]], last_biases),
    ]
    return {"columns": stored["columns"], "layers": layers}


def first_choices(examples: Examples, fitted: Weights) -> tuple[np.ndarray, np.ndarray]:
    """The place of each term's first translation, and its confidence."""
    logits, odds = weigh(dict(examples.evidence), examples.present, [fitted])
    first = np.where(examples.present, logits, -np.inf).argmax(axis=1)
    confidence = 1 / (1 + np.exp(-odds[np.arange(len(first)), first]))
    return first, np.where(examples.present[:, 0], confidence, 0)


def calibration(examples: Examples, fitted: Weights) -> dict[str, float]:
    """The share of right first translations, their mean confidence, and the calibration error."""
    first, confidence = first_choices(examples, fitted)
    right = examples.right[np.arange(len(first)), first]
    gaps = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - right)
    error = np.abs(gaps).sum() / len(right)
    return {
        "right": 100 * right.mean(),
        "confidence": 100 * confidence.mean(),
        "error": 100 * error,
    }


def term_figures(folder: Path, case: Case, fitted: Weights) -> dict[str, float]:
    """What score_terms.py would print for a run with these weights, and the mean confidence."""
    (tested,) = case.tested
    first, confidence = first_choices(tested, fitted)
    chosen = zip(tested.keys[np.arange(len(first)), first], confidence, strict=True)
    answers = dict(zip(tested.terms, chosen, strict=True))
    gold = score_terms.read_gold(_gold_file(folder, case.language))
    return score_terms.figures(gold, answers) | {"confidence": 100 * float(confidence.mean())}


def _show(label: str, figures: dict[str, float]) -> None:
    print(f"{label:24}", *(f"{name} {value:5.1f} " for name, value in figures.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hansard", type=Path, help="the out of prepare_hansard.py")
    parser.add_argument("cache", type=Path, help="keeps the examples; empty it when text/ changes")
    parser.add_argument("--fit", type=Path, nargs="+", required=True, help="with text/ and gold/")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    by_folder = {
        folder: [
            _cached(
                args.cache / f"{folder.name}-{language}",
                partial(term_case, folder, language, adds_segments=at % _WITH_SEGMENTS == 1),
            )
            for at, language in enumerate(_languages(folder))
        ]
        for folder in args.fit
    }
    debates = {
        cut: _cached(args.cache / f"hansard-{cut[0]}", partial(hansard_case, args.hansard, cut))
        for cut in texts.HANSARD_CUTS
    }
    cases = [case for folder in args.fit for case in by_folder[folder]] + list(debates.values())
    text = json.dumps(fit(cases), separators=(",", ":"))
    Path(weights.__file__).with_name("text.json").write_text(f"{text}\n", "utf-8")

    languages = sorted({case.language for case in cases})
    without: dict[str, Weights] = {}
    for fold in range(_FOLDS):
        left_out = languages[fold::_FOLDS]
        fitted = Weights.of(fit([case for case in cases if case.language not in left_out]))
        without |= dict.fromkeys(left_out, fitted)
    print("Test halves, with the language left out of the fit:")
    for folder, tested in by_folder.items():
        rows = [term_figures(folder, c, without[c.language]) for c in tested]
        for case, row in zip(tested, rows, strict=True):
            _show(f"{folder.name} {case.language}", row)
        means = {name: mean(row[name] for row in rows if name in row) for name in rows[0]}
        _show(f"{folder.name} mean", means)
    print("Hansard's test words, whether or not the text has their translation, without French:")
    for cut, case in debates.items():
        for pair, examples in zip(("fr-en", "en-fr"), case.tested, strict=True):
            _show(f"{pair} {cut}", calibration(examples, without["fr"]))


if __name__ == "__main__":
    main()
