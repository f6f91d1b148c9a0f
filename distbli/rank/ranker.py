"""The one ranker: from the evidence on candidates, their order and their chance of being right."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distbli.core.arrays import Floats, Texts
from distbli.core.ranking import NO_TARGET, Ranking, repeated
from distbli.rank.candidates import Candidates, Columns, Tail
from distbli.rank.shares import SHARPNESS, lead, log_share
from distbli.rank.weights import Weights

_TAIL_KEY = 1e6  # beyond that of any candidate


class _Places(NamedTuple):
    """Targets before they are sorted by their `keys`. An infinite key is an empty place."""

    keys: np.ndarray
    targets: Texts
    scores: Floats
    confidence: Floats


def rank(candidates: Candidates, k: int) -> Ranking:
    """The k best candidates of each term. Neither score nor confidence rises with the rank."""
    places = _weighed(candidates)
    if candidates.tail:
        places = _with_tail(places, candidates.tail)
    order = np.argsort(places.keys, axis=1, kind="stable")[:, :k]

    def best(values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(values, order, 1)

    origin, targets = candidates.origin, best(places.targets)
    targets[best(places.keys) == np.inf] = NO_TARGET
    return Ranking(
        candidates.terms,
        targets=targets,
        scores=np.minimum.accumulate(best(places.scores), axis=1),
        confidence=np.minimum.accumulate(best(places.confidence), axis=1),
        origins=repeated(origin, order.shape) if isinstance(origin, str) else best(origin),
    )


def weigh(evidence: Columns, rivals: np.ndarray, sets: Sequence[Weights]) -> tuple[Floats, Floats]:
    """Each candidate's logit of coming first, and its log odds of being right, by the last set.

    What one network makes of the candidates is added to the evidence, for the next.
    """
    for weights in sets:
        if weights.order:
            logits = weights.order(evidence, rivals.shape)
        else:
            logits = SHARPNESS * evidence["csls"]
        evidence.update(order_columns(logits, rivals))
        odds = weights.confidence(evidence, rivals.shape)
        evidence.update(prior_share=evidence["log_share"], prior_odds=odds)
    return logits, odds


def order_columns(logits: Floats, rivals: np.ndarray) -> dict[str, Floats]:
    """What the confidence learns from the order: each candidate's share, and its lead."""
    share = log_share(logits, rivals)
    return {"log_share": share, "share": np.exp(share), "order_lead": lead(logits, rivals)}


def _weighed(candidates: Candidates) -> _Places:
    rivals, scores, bonus = candidates.rivals, candidates.scores, candidates.bonus
    logits, odds = weigh(candidates.evidence, rivals, candidates.weights)
    if candidates.odds is not None:
        odds = candidates.odds
    confidence = candidates.trust / (1 + np.exp(-odds.clip(-60)))
    if candidates.ceiling is not None:
        confidence = np.minimum(confidence, candidates.ceiling)
    is_reordered = candidates.weights[-1].order is not None
    if is_reordered:
        keys = np.where(rivals, -logits, np.inf)
        # Scores stay on the source's scale: the winner gets that of the source's own best.
        scores = scores[:, :1] + (logits + keys.min(axis=1, keepdims=True)) / SHARPNESS
    else:
        keys = np.where(rivals, np.arange(rivals.shape[1]), np.inf)
    if bonus is not None:
        scores = scores + bonus
        # Scores are rounded more than logits, and would make ties.
        keys = np.where(rivals, keys - SHARPNESS * bonus if is_reordered else -scores, np.inf)
    if candidates.goes_first is not None:
        keys[rivals & candidates.goes_first] = -np.inf
    return _Places(keys, candidates.targets, scores, confidence)


def _with_tail(places: _Places, tail: Tail) -> _Places:
    """The tail follows all candidates, ever less likely than the one that it is `behind`."""
    keys = np.where(tail.targets == NO_TARGET, np.inf, _TAIL_KEY + np.arange(tail.falls.shape[1]))
    scores = places.scores[:, tail.behind, None] + tail.falls
    decay = np.exp(SHARPNESS * np.minimum(tail.falls, 0))
    confidence = places.confidence[:, tail.behind, None] * decay
    return _Places(
        keys=np.hstack([places.keys, keys]),
        targets=np.hstack([places.targets, tail.targets]),
        scores=np.hstack([places.scores, scores]),
        confidence=np.hstack([places.confidence, confidence]),
    )
