"""Two small linear models over a word's candidates: their order, and the chance of being right.

The weights are the same for every language. jobs/tools/fit_ranking.py fits them.
"""

from dataclasses import dataclass

import numpy as np

from distbli.core.arrays import Floats, Ints

DEPTH = 20  # candidates that spelling may reorder
_CSLS_SHARPNESS = 14.0
_UNALIGNED_FACTOR = 0.05

ORDER = {
    "cosine": 24.72,
    "hub": -8.85,
    "closest": -4.99,
    "rarity": -1.11,
    "rank_gap": -0.35,
    "spelling": 9.04,
    "spelling_cosine": -4.99,
    "spelling_length": 0.71,
    "same": 5.13,
    "same_cosine": -7.13,
    "same_rarity": 0.59,
}
CONFIDENCE_WITH_SPELLING = {
    "bias": -2.09,
    "log_share": 0.3,
    "share": 2.89,
    "csls": 2.33,
    "cosine": 1.45,
    "rival": -0.7,
    "spelling": 0.73,
    "same": 2.23,
}
CONFIDENCE = {
    "bias": -3.55,
    "log_share": 0.19,
    "share": 2.6,
    "csls": 3.19,
    "cosine": 3.12,
    "rival": 0.05,
}


@dataclass(frozen=True)
class Evidence:
    """What is known of n words' k candidates. Every field broadcasts to (n, k)."""

    source_rows: Ints
    target_rows: Ints
    cosine: Floats
    source_hub: Floats
    target_hub: Floats
    closest: Floats  # the target's cosine to its nearest source word
    spelling: Floats | None = None  # similarity of the romanised words
    same: Floats | None = None  # 1 where the words are equal
    length: Floats | None = None  # of the romanised source word

    @property
    def csls(self) -> Floats:
        return 2 * self.cosine - self.source_hub - self.target_hub


def order_features(evidence: Evidence) -> dict[str, Floats]:
    assert (
        evidence.spelling is not None and evidence.same is not None and evidence.length is not None
    )
    source_rarity, target_rarity = (
        np.log(rows + 200, dtype=np.float32) - 8
        for rows in (evidence.source_rows, evidence.target_rows)
    )
    spelling = evidence.spelling**2
    return {
        "cosine": evidence.cosine,
        "hub": evidence.target_hub,
        "closest": evidence.closest,
        "rarity": target_rarity,
        "rank_gap": np.abs(source_rarity - target_rarity),
        "spelling": spelling,
        "spelling_cosine": spelling * evidence.cosine,
        # Short words and frequent ones are alike by chance: French "pain", "car", "or".
        "spelling_length": spelling * np.minimum(evidence.length, 8) / 8,
        "same": evidence.same,
        "same_cosine": evidence.same * evidence.cosine,
        "same_rarity": evidence.same * np.minimum(source_rarity, 2),
    }


def _weighted(features: dict[str, Floats], weights: dict[str, float]) -> Floats:
    return np.asarray(sum(weight * features[name] for name, weight in weights.items()), np.float32)


def logits(evidence: Evidence) -> Floats:
    if evidence.spelling is None:
        return _CSLS_SHARPNESS * evidence.csls
    return _weighted(order_features(evidence), ORDER)


def as_scores(evidence: Evidence, logit: Floats) -> Floats:
    """Logits on the scale of CSLS."""
    return 2 * logit / ORDER["cosine"] - evidence.source_hub


def confidence_features(evidence: Evidence, logit: Floats, rivals: np.ndarray) -> dict[str, Floats]:
    """`rivals` marks the candidates that share the probability, so that k does not matter."""
    shifted = logit - np.where(rivals, logit, -np.inf).max(axis=1, keepdims=True)
    total = np.where(rivals, np.exp(np.minimum(shifted, 0)), 0).sum(axis=1, keepdims=True)
    log_share = np.minimum(shifted - np.log(total), 0)
    features = {
        "bias": np.ones_like(logit),
        "log_share": log_share,
        "share": np.exp(log_share),
        "csls": evidence.csls,
        "cosine": evidence.cosine,
        "rival": np.maximum(evidence.closest - evidence.cosine, 0),
    }
    if evidence.spelling is not None and evidence.same is not None:
        features |= {"spelling": evidence.spelling**2, "same": evidence.same}
    return features


def confidence(
    evidence: Evidence,
    logit: Floats,
    rivals: np.ndarray,
    aligned: bool,
    own_weights: dict[str, float] | None = None,
) -> Floats:
    weights = (own_weights or CONFIDENCE) if evidence.spelling is None else CONFIDENCE_WITH_SPELLING
    odds = _weighted(confidence_features(evidence, logit, rivals), weights)
    return (1.0 if aligned else _UNALIGNED_FACTOR) / (1 + np.exp(-np.maximum(odds, -60)))
