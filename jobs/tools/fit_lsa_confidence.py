"""Fit the confidence of method=lsa to a scored run, and check it on words left out of the fit."""

import argparse

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from distbli.align import ranking
from distbli.api.directions import read_translator
from distbli.store.results import open_folder, provenance_of, read_results
from distbli.store.schemas import Piece

FEATURES = tuple(ranking.CONFIDENCE)
CANDIDATES = 5


def examples(out: str) -> tuple[np.ndarray, np.ndarray]:
    """(words, candidates, features), and whether each candidate is in the gold."""
    folder = open_folder(out)
    (result,) = read_results(folder)
    translator = read_translator(folder, provenance_of(result))
    rows = folder.read_piece("predictions", Piece.of(result)).to_pylist()
    gold = {row["source"]: row["gold"] for row in rows if row["tested"]}
    queries = translator.known([translator.source.rows[word] for word in gold])
    best = translator.best(queries, CANDIDATES).rows
    evidence, rivals = translator.examine(queries, best)
    features = ranking.confidence_features(evidence, ranking.logits(evidence), rivals)
    right = [
        [translator.target.words[row] in gold[word] for row in rows[:CANDIDATES]]
        for word, rows in zip(gold, best, strict=True)
    ]
    return np.stack([features[name][:, :CANDIDATES] for name in FEATURES], -1), np.array(right)


def fit(features: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Logistic regression."""
    x, y = features.reshape(right.size, -1).astype(np.float64), right.ravel()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = x @ weights
        return float(np.sum(np.logaddexp(0, odds) - y * odds)), x.T @ (expit(odds) - y)

    return minimize(loss, np.zeros(x.shape[1]), jac=True).x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", help="a run of one direction with method=lsa and gold")
    features, right = examples(parser.parse_args().out)
    weights = fit(features[::2], right[::2])
    print(dict(zip(FEATURES, weights.round(2).tolist(), strict=True)))
    confidence, right = expit(features[1::2, 0] @ weights), right[1::2, 0]
    for fifth in np.array_split(np.argsort(confidence), 5):
        print(
            f"held out: confidence {confidence[fifth].mean():.2f}, right {right[fifth].mean():.2f}"
        )


if __name__ == "__main__":
    main()
