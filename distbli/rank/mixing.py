"""Where text and vectors both have a say: their best translations, weighed together."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from distbli.core.arrays import Floats, Ints, Texts
from distbli.core.ranking import NO_TARGET, Ranking
from distbli.rank import weights
from distbli.rank.candidates import Candidates
from distbli.rank.evidence import FREQUENT
from distbli.rank.shares import SHARPNESS, best_of, first_places
from distbli.rank.space import Side, Space

DEPTH = 10  # of each source's ranking, the places that are weighed again
_LEAST_CONFIDENCE = 1e-3  # of a target that a source does not list
_FARTHEST_BEHIND = -12.0  # in logits
_STEM_LETTERS = 4
_MOST_WORDS = 4  # of a phrase, that are compared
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
    """How well the words of each term and target explain each other in the space.

    A word's closeness is its best cosine to a word of the other side, less that of a usual
    translation. "kerndichte gilt" is far from "core density", as nothing is near "gilt".
    """
    distinct, places = np.unique(targets.astype(str), return_inverse=True)
    term_rows, term_shares = _word_rows(terms, space.source)
    distinct_rows, distinct_shares = _word_rows(distinct.tolist(), space.target)
    places = places.reshape(targets.shape)
    target_rows, target_shares = distinct_rows[places], distinct_shares[places]
    cosines = np.zeros((*target_rows.shape, _MOST_WORDS), np.float32)
    for position, rows in enumerate(term_rows):
        if rows[0] >= 0:
            known = space.target.vectors[target_rows[position]]
            cosines[position] = known @ space.source.vectors[rows].T
    cosines -= space.source.projection.closest[FREQUENT].mean()
    of_target = trust * cosines.max(axis=3)
    of_term = trust * cosines.max(axis=2)
    is_measured = (term_shares[:, None] > 0) & (target_shares > 0)
    closeness = np.where(is_measured, (of_target.mean(axis=2) + of_term.mean(axis=2)) / 2, 0)
    best = best_of(closeness, rivals & is_measured, otherwise=0)
    words = np.array([len(target.split()) for target in distinct.tolist()])
    return {
        "closeness": closeness,
        "closeness_behind": np.where(is_measured, closeness - best, 0),
        "farthest_target_word": np.where(is_measured, of_target.min(axis=2), 0),
        "farthest_term_word": np.where(is_measured, of_term.min(axis=2), 0),
        "term_with_vectors": trust * term_shares[:, None],
        "target_with_vectors": trust * target_shares,
        "extra_words": words[places] - np.array([[len(term.split())] for term in terms]),
    }


def _word_rows(terms: Sequence[str], side: Side) -> tuple[Ints, Floats]:
    """The rows of each term's words, repeated to fill `_MOST_WORDS`, and the share that has one.

    A term none of whose words has a vector gets -1.
    """
    rows = np.full((len(terms), _MOST_WORDS), -1, np.int32)
    shares = np.zeros(len(terms), np.float32)
    known = side.language.rows
    for position, term in enumerate(terms):
        words = [term] if term in known else _BETWEEN_WORDS.split(term)[:_MOST_WORDS]
        found = [row for word in words if (row := _row_of_form(word, known)) is not None]
        if found:
            rows[position], shares[position] = (
                np.resize(found, _MOST_WORDS),
                len(found) / len(words),
            )
    return rows, shares


def _row_of_form(word: str, known: Mapping[str, int]) -> int | None:
    """The word's row, or else that of the word without an ending of up to three letters."""
    forms = (word[:end] for end in range(len(word), max(len(word) - 4, _STEM_LETTERS), -1))
    return next((known[form] for form in (word, *forms) if form in known), None)
