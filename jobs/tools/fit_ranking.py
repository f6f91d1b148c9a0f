"""Fit the weights of distbli/align/ranking.py, one set for all languages, and print them.

    python jobs/tools/fit_ranking.py RUN GOLD

RUN holds methods with and without spelling, for many pairs. Of GOLD only the training files,
<src>-<tgt>.0-5000.txt, are read, so the test files stay unseen.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from distbli.align import ranking
from distbli.align.retrieval import Translator
from distbli.api.directions import read_translator
from distbli.formats.dictionary_files import read_dictionary
from distbli.store.results import open_folder, provenance_of, read_results

_RIDGE = 1e-5
_RANKS = 3  # whose confidence is fitted; the first counts as much as the others together


@dataclass(frozen=True)
class Examples:
    evidence: ranking.Evidence
    rivals: np.ndarray
    right: np.ndarray


def examples_of(translator: Translator, gold: list[tuple[str, str]]) -> Examples:
    source, target = translator.source.rows, translator.target.rows
    answers: dict[int, list[int]] = defaultdict(list)
    for word, translation in gold:
        if word in source and translation in target:
            answers[source[word]].append(target[translation])
    if translator.settings.spelling:
        # MUSE lists false friends beside the real translations (German rat: rat, advice), which
        # would teach the model to copy them.
        for word, translation in gold:
            if word == translation and word in target and len(answers[source.get(word, -1)]) > 1:
                answers[source[word]] = []
    answers = {row: rows for row, rows in answers.items() if rows}
    queries = translator.known(list(answers))
    evidence, rivals = translator.examine(queries, translator.best(queries, 1).rows)
    right = [np.isin(*both) for both in zip(evidence.target_rows, answers.values(), strict=True)]
    return Examples(evidence, rivals, np.array(right) & rivals)


def _stacked(features: dict[str, np.ndarray]) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*features.values()), axis=-1).astype(np.float32)


def fit_order(examples: list[Examples]) -> dict[str, float]:
    """The softmax over each word's candidates that gives its right ones the most."""
    named = [ranking.order_features(one.evidence) for one in examples]
    right = np.vstack([one.right for one in examples])
    solvable = right.any(axis=1)
    features, right = np.vstack([_stacked(one) for one in named])[solvable], right[solvable]
    rivals = np.vstack([one.rivals for one in examples])[solvable]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = features @ weights.astype(np.float32)
        every, good = (np.where(mask, logits, -np.inf) for mask in (rivals, right))
        totals = [logsumexp(part, axis=1, keepdims=True) for part in (every, good)]
        pull = np.exp(every - totals[0]) - np.exp(good - totals[1])
        value = np.mean(totals[0] - totals[1], dtype=np.float64) + _RIDGE * weights @ weights
        return value, pull.ravel() @ features.reshape(pull.size, -1) / len(pull) + (
            2 * _RIDGE * weights
        )

    start = np.array([ranking.ORDER.get(name, 0.0) for name in named[0]])
    best = minimize(loss, start, jac=True, method="BFGS", options={"gtol": 1e-4})
    return dict(zip(named[0], best.x.round(2).tolist(), strict=True))


def fit_confidence(examples: list[Examples]) -> dict[str, float]:
    """Logistic regression of whether each of the first candidates is right."""
    tables, labels = [], []
    for one in examples:
        logits = ranking.logits(one.evidence)
        named = ranking.confidence_features(one.evidence, logits, one.rivals)
        first = np.argsort(np.where(one.rivals, -logits, np.inf), axis=1)[:, :_RANKS]
        tables.append(np.take_along_axis(_stacked(named), first[:, :, None], axis=1))
        labels.append(np.take_along_axis(one.right, first, axis=1))
    features, right = np.vstack(tables).reshape(-1, len(named)), np.vstack(labels).ravel()
    counts = np.resize([_RANKS - 1.0] + [1.0] * (_RANKS - 1), len(right))
    counts /= counts.sum()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = features @ weights
        return counts @ (np.logaddexp(0, odds) - right * odds), (
            counts * (expit(odds) - right)
        ) @ features

    best = minimize(loss, np.zeros(len(named)), jac=True, method="BFGS")
    return dict(zip(named, best.x.round(2).tolist(), strict=True))


def read_examples(run: str, gold: Path) -> Iterator[Examples]:
    folder = open_folder(run)
    for row in read_results(folder):
        file = gold / f"{row['src']}-{row['tgt']}.0-5000.txt"
        if row["status"] == "aligned" and file.exists():
            pairs = read_dictionary(file, row["src"], row["tgt"]).pairs
            yield examples_of(read_translator(folder, provenance_of(row)), pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("gold", type=Path)
    args = parser.parse_args()
    examples = list(read_examples(args.run, args.gold))
    if spelt := [one for one in examples if one.evidence.spelling is not None]:
        ranking.ORDER = fit_order(spelt)  # the confidence rests on the new order
        print(f"ORDER = {ranking.ORDER}")
        print(f"CONFIDENCE_WITH_SPELLING = {fit_confidence(spelt)}")
    if plain := [one for one in examples if one.evidence.spelling is None]:
        print(f"CONFIDENCE = {fit_confidence(plain)}")


if __name__ == "__main__":
    main()
