"""Where text and vectors both have a say: their best translations, weighed together."""

import re
from collections.abc import Sequence

import numpy as np

from distbli.core.arrays import Floats, Texts, unit
from distbli.core.ranking import NO_TARGET, Ranking
from distbli.rank import weights
from distbli.rank.candidates import Candidates
from distbli.rank.shares import SHARPNESS, best_of, first_places
from distbli.rank.space import Side, Space

DEPTH = 10  # of each source's ranking, the places that are weighed again
_LEAST_CONFIDENCE = 1e-3  # of a target that a source does not list
_FARTHEST_BEHIND = -12.0  # in logits
_STEM_LETTERS = 4
_BETWEEN_WORDS = re.compile(r"[\s\-/]+")


def mixed_candidates(
    by_text: Ranking, by_vectors: Ranking, counts: np.ndarray, space: Space, trust: float
) -> Candidates:
    """The candidates of terms that occur `counts` times in the text, from their two rankings.

    `by_vectors` may have no answer for a term. The `space` that it came from, which has this
    `trust`, also judges the text's candidates, phrases included.
    """
    targets = np.hstack([by_text.targets[:, :DEPTH], by_vectors.targets[:, :DEPTH]])
    rivals = (targets != NO_TARGET) & first_places(targets)
    text, vectors = _opinion(by_text, targets), _opinion(by_vectors, targets)
    evidence = {f"text_{name}": values for name, values in text.items()}
    evidence |= {f"vectors_{name}": values for name, values in vectors.items()}
    evidence |= _closeness(by_text.terms, targets, rivals, space, trust)
    either = 1 - (1 - text["confidence"]) * (1 - vectors["confidence"])
    evidence |= {"either_odds": _odds(either), "occurrences": np.log(counts + 0.5)[:, None]}
    vector_origins = np.where(by_vectors.answered, by_vectors.origins[:, 0], "")[:, None]
    origins = np.where(
        text["lists"] & vectors["lists"],
        "text+" + vector_origins,
        np.where(text["lists"], "text", vector_origins),
    )
    return Candidates(
        origins,
        terms=by_text.terms,
        targets=targets,
        rivals=rivals,
        scores=either,
        evidence=evidence,
        weights=[weights.load("mixed")],
    )


def _odds(confidence: Floats) -> Floats:
    held = np.clip(confidence, _LEAST_CONFIDENCE, 1 - _LEAST_CONFIDENCE)
    return np.log(held / (1 - held))


def _opinion(ranking: Ranking, targets: Texts) -> dict[str, np.ndarray]:
    """What one source's ranking says of each of the `targets`."""
    listed, filled = ranking.targets[:, None, :DEPTH], ranking.filled[:, None, :DEPTH]
    confidences = ranking.confidence[:, None, :DEPTH] * filled
    behind = SHARPNESS * (ranking.scores[:, None, :DEPTH] - ranking.scores[:, None, :1])
    same = (targets[:, :, None] == listed) & filled
    same_stem = _stems(targets)[:, :, None] == _stems(listed)
    confidence = np.where(same, confidences, 0).max(axis=2)
    return {
        "lists": same.any(axis=2),
        "confidence": confidence,
        "odds": _odds(confidence),
        "best_odds": _odds(confidences[:, :, 0]),
        "behind": np.where(same, behind, _FARTHEST_BEHIND).max(axis=2).clip(_FARTHEST_BEHIND),
        "stem": np.where(same_stem & ~same, confidences, 0).max(axis=2),
    }


def _stems(targets: Texts) -> np.ndarray:
    return targets.astype(f"U{_STEM_LETTERS}")


def _closeness(
    terms: Sequence[str], targets: Texts, rivals: np.ndarray, space: Space, trust: float
) -> dict[str, np.ndarray]:
    """How close each term and target are in the space, each as the mean of its words' vectors."""
    distinct, places = np.unique(targets.astype(str), return_inverse=True)
    places = places.reshape(targets.shape)
    term_vectors, term_shares = _phrase_vectors(terms, space.source)
    target_vectors, target_shares = _phrase_vectors(distinct.tolist(), space.target)
    cosines = np.einsum("ij,ikj->ik", term_vectors, target_vectors[places])
    is_measured = (term_shares[:, None] > 0) & (target_shares[places] > 0)
    usual = float(space.source.projection.closest[:4000].mean())
    closeness = np.where(is_measured, trust * (cosines - usual), 0)
    best = best_of(closeness, rivals & is_measured, otherwise=0)
    words = np.array([len(target.split()) for target in distinct.tolist()])
    return {
        "closeness": closeness,
        "closeness_behind": np.where(is_measured, closeness - best, 0),
        "term_with_vectors": trust * term_shares[:, None],
        "target_with_vectors": trust * target_shares[places],
        "extra_words": words[places] - np.array([[len(term.split())] for term in terms]),
    }


def _phrase_vectors(terms: Sequence[str], side: Side) -> tuple[Floats, Floats]:
    """Each term's unit vector, and the share of its words that have one. Rare words weigh more."""
    known = side.language.rows
    vectors = np.zeros((len(terms), side.vectors.shape[1]), np.float32)
    shares = np.zeros(len(terms), np.float32)
    for position, term in enumerate(terms):
        words = [term] if term in known else _BETWEEN_WORDS.split(term)
        if rows := [known[word] for word in words if word in known]:
            vectors[position] = np.log1p(np.float32(rows) / 10 + 0.1) @ side.vectors[rows]
            shares[position] = len(rows) / len(words)
    return unit(vectors), shares
