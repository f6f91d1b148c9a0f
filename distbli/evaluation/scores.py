"""Scoring one direction against a gold dictionary."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from distbli.core.arrays import Translations, WordPair
from distbli.core.language import Language
from distbli.evaluation.measures import CUTOFFS, Prediction, Scores

_SHOWN = 10
Translate = Callable[[list[str], int], Translations]


def predict(
    source: Language,
    target: Language,
    gold: Iterable[WordPair],
    translate: Translate,
    without_vector: Translate | None = None,
) -> list[Prediction]:
    """A prediction for each source word of the gold.

    `translate(words, k)` ranks words of the vocabulary, and `without_vector` any others.
    """
    answers = defaultdict(list)
    for word, translation in dict.fromkeys(gold):
        answers[word].append(translation)
    right = {w: {target.rows[t] for t in own if t in target.rows} for w, own in answers.items()}
    tested = [word for word in answers if word in source.rows and right[word]]
    others = [word for word in answers if word not in source.rows]
    found = {
        word: Prediction(word, source.rows[word] + 1 if word in source.rows else None, translations)
        for word, translations in answers.items()
    }
    for words, ranked in ((tested, translate), (others, without_vector)):
        if not words or ranked is None:
            continue
        best = ranked(words, CUTOFFS[-1])
        for word, rows, sure in zip(
            words, best.rows.tolist(), best.confidence[:, 0].tolist(), strict=True
        ):
            rank = next((at for at, row in enumerate(rows, 1) if row in right[word]), None)
            shown = [target.words[row] for row in rows[:_SHOWN]]
            found[word] = replace(
                found[word], tested=words is tested, predicted=shown, rank=rank, confidence=sure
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
        p_at_1_all=sum(one.rank == 1 for one in predictions) / len(predictions),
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
