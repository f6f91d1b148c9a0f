"""Scoring one direction against a gold dictionary."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from distbli.core.arrays import WordPair
from distbli.core.ranking import NO_TARGET, Ranking
from distbli.evaluation.measures import CUTOFFS, Prediction, Scores

_SHOWN = 10


def predict(
    gold: Iterable[WordPair],
    ranking: Ranking,
    vocabulary: Sequence[str],
    held: Collection[WordPair],
) -> list[Prediction]:
    """A prediction for each source term of the gold, from the `ranking` of those that have one.

    A term is tested if one of its pairs is `held`: the run's data has both terms of such a pair.
    `vocabulary` lists the source terms, the most frequent first.
    """
    answers = defaultdict(list)
    for term, translation in dict.fromkeys(gold):
        answers[term].append(translation)
    frequency_ranks = {term: rank for rank, term in enumerate(vocabulary, 1) if term in answers}
    tested = {term for term, _ in held}
    found = {
        term: Prediction(term, frequency_ranks.get(term), translations, tested=term in tested)
        for term, translations in answers.items()
    }
    for position in np.flatnonzero(ranking.answered).tolist():
        term = ranking.terms[position]
        targets = [target for target in ranking.targets[position] if target != NO_TARGET]
        right = (rank for rank, target in enumerate(targets, 1) if target in answers[term])
        found[term] = replace(
            found[term],
            predicted=targets[:_SHOWN],
            rank=next(right, None),
            confidence=float(ranking.confidence[position, 0]),
        )
    return list(found.values())


def summarise(
    predictions: Sequence[Prediction], seed_words: Collection[str] | None = None
) -> Scores:
    """The scores of these predictions. `seed_words` are the source words that were trained on."""
    tested = [prediction for prediction in predictions if prediction.tested]
    if not tested:
        return Scores(n_test=0, coverage=0.0)
    ranks = np.array([prediction.rank or np.inf for prediction in tested])
    copied = np.array([prediction.source in prediction.gold for prediction in tested])
    seeded = [prediction.source in (seed_words or ()) for prediction in tested]
    return Scores(
        n_test=len(tested),
        coverage=len(tested) / len(predictions),
        **{f"p_at_{k}": float(np.mean(ranks <= k)) for k in CUTOFFS},
        mrr=float(np.mean(1 / ranks)),
        p_at_1_all=sum(word.rank == 1 for word in predictions) / len(predictions),
        p_at_1_different=None if copied.all() else float(np.mean(ranks[~copied] == 1)),
        copy_baseline=float(copied.mean()),
        seed_overlap=None if seed_words is None else float(np.mean(seeded)),
    )


def split_by_source(
    pairs: Sequence[WordPair], test_share: float, seed: int
) -> tuple[list[WordPair], list[WordPair]]:
    """Training and test pairs that share no source word, whatever the order of the pairs."""
    words = list({word for word, _ in pairs})
    words.sort(key=lambda word: hashlib.sha256(f"{seed} {word}".encode()).digest())
    held_out = set(words[: round(test_share * len(words))])
    return [p for p in pairs if p[0] not in held_out], [p for p in pairs if p[0] in held_out]
