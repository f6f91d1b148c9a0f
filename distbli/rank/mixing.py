"""Where text and vectors both have a say: their best translations, weighed together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from distbli.core.arrays import Floats, Texts, blocks
from distbli.core.ranking import Ranking
from distbli.rank import weights
from distbli.rank.candidates import Candidates
from distbli.rank.coverage import coverage
from distbli.rank.forms import forms, stems
from distbli.rank.ranker import rank
from distbli.rank.shares import SHARPNESS, best_of, first_places
from distbli.rank.sources.encoder import EncoderSource
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Space

if TYPE_CHECKING:
    from distbli.rank.sources.kin import Kin
    from distbli.rank.sources.text import TextSource

DEPTH = 10  # of each source's ranking, the places that are weighed again
_BLOCK_TERMS = 2000
_LEAST_CONFIDENCE = 1e-3  # of a target that a source does not list
_LEAST_POOLED = 1e-4
_LEAST_LENT = 0.06  # to a word that only its kin know. With less, a tenth of the answers is right.


class _Opinion(NamedTuple):
    """One source's ranking of some terms, which may lack an answer for any of them."""

    ranking: Ranking
    trust: float

    def take(self, positions: np.ndarray) -> "_Opinion":
        return _Opinion(self.ranking.take(positions), self.trust)


@dataclass(frozen=True)
class Mixer:
    """A text with the vectors of the same pair, and with the words' `kin` where those are weak."""

    text: "TextSource"
    vectors: MapSource | EncoderSource
    kin: "Kin | None"

    def candidates(self, by_vectors: Ranking) -> Iterator[Candidates]:
        """Those of the ranking's terms that the text answers; with `kin`, that anything does."""
        for block in blocks(len(by_vectors.terms), _BLOCK_TERMS):
            part = by_vectors.take(range(len(by_vectors.terms))[block]).first(DEPTH)
            by_text, counts = self._by_text(part.terms)
            opinions = {
                "text": _Opinion(by_text, self.text.trust),
                "vectors": _Opinion(part, self.vectors.trust),
            }
            is_mixed = by_text.answered
            if self.kin:
                by_kin = self.kin.translate(part.terms, DEPTH)
                opinions["kin"] = _Opinion(by_kin, self.text.trust)
                is_mixed |= part.answered | (by_kin.confidence[:, 0] >= _LEAST_LENT)
            if len(rows := np.flatnonzero(is_mixed)):
                opinions = {name: opinion.take(rows) for name, opinion in opinions.items()}
                yield _candidates(opinions, counts[rows], self.vectors.space)

    def _by_text(self, terms: Sequence[str]) -> tuple[Ranking, np.ndarray]:
        """The text's own ranking of the terms, and how often each occurs."""
        ranking, counts = Ranking.empty(terms, DEPTH), np.zeros(len(terms))
        positions = {term: position for position, term in enumerate(terms)}
        for candidates in self.text.candidates(terms, DEPTH):
            held = [positions[term] for term in candidates.terms]
            ranking.put(held, rank(candidates, DEPTH))
            counts[held] = np.expm1(candidates.evidence["term_count"][:, 0])
        return ranking, counts


def _candidates(opinions: dict[str, _Opinion], counts: np.ndarray, space: Space) -> Candidates:
    """All that the sources propose for terms that occur `counts` times in the text."""
    rankings = [opinion.ranking for opinion in opinions.values()]
    terms = rankings[0].terms
    targets = np.hstack([ranking.targets for ranking in rankings])
    rivals = np.hstack([ranking.filled for ranking in rankings]) & first_places(targets)
    said = {name: _said(opinion.ranking, targets) for name, opinion in opinions.items()}
    evidence = {f"{name}_{column}": said[name][column] for name in said for column in said[name]}
    for name, covered in coverage(terms, targets, space).items():
        evidence[name] = opinions["vectors"].trust * covered
    others = sum(own["chance"] for name, own in said.items() if name != "text")
    say = _say_beside_text(counts, opinions["text"].trust)
    pooled = said["text"]["chance"] + say[:, None] * others + _LEAST_POOLED
    either = 1 - np.prod([1 - own["confidence"] for own in said.values()], axis=0)
    evidence |= {
        "pooled": np.log(pooled),
        "either_odds": _odds(either),
        "occurrences": np.log(counts + 0.5)[:, None],
    }
    if "kin" in opinions:
        shares = np.where(rivals, pooled, 0)
        evidence |= forms(terms, targets, shares / shares.sum(axis=1, keepdims=True), space)
    trusts = [np.where(said[name]["lists"], opinions[name].trust, 0) for name in said]
    return Candidates(
        _origins(rankings, [own["lists"] for own in said.values()]),
        terms=terms,
        targets=targets,
        rivals=rivals,
        scores=either,
        evidence=evidence,
        weights=[weights.load("weak" if "kin" in opinions else "mixed")],
        # What only a doubted source proposes stays in doubt. So does a term that no source is
        # sure of: the network would take a lack of rivals for certainty.
        ceiling=np.minimum(np.max(trusts, axis=0), best_of(either, rivals, 0), dtype=np.float32),
    )


def _say_beside_text(counts: np.ndarray, text_trust: float) -> Floats:
    """The weight of the other sources against 1 for the text, whose senses have the last word.

    It is 0.9 for a term that occurs once, 0.3 for twice, and under 0.1 from five times up.
    A text that has failed its verdict has no such privilege.
    """
    return np.maximum(2 / (counts + 0.5) ** 2, 1 - text_trust)


def _said(ranking: Ranking, targets: Texts) -> dict[str, np.ndarray]:
    """What one source's ranking says of each of the `targets`."""
    filled = ranking.filled
    confidences, scores = np.where(filled, [ranking.confidence, ranking.scores], 0)
    # Lower ranks often share one confidence, and these keep the source's order.
    chances = confidences[:, :1] * np.exp(SHARPNESS * np.minimum(scores - scores[:, :1], 0))
    same = (targets[:, :, None] == ranking.targets[:, None]) & filled[:, None]
    same_stem = stems(targets)[:, :, None] == stems(ranking.targets)[:, None]
    confidence = np.where(same, confidences[:, None], 0).max(axis=2)
    chance = np.where(same, chances[:, None], 0).max(axis=2)
    return {
        "lists": same.any(axis=2),
        "confidence": confidence,
        "odds": _odds(confidence),
        "best_odds": _odds(confidences[:, :1]),
        "chance": chance,
        "log_chance": np.log(chance + _LEAST_CONFIDENCE),
        "stem": np.where(same_stem & ~same, confidences[:, None], 0).max(axis=2),
    }


def _odds(confidence: Floats) -> Floats:
    held = np.clip(confidence, _LEAST_CONFIDENCE, 1 - _LEAST_CONFIDENCE)
    return np.log(held / (1 - held))


def _origins(rankings: Sequence[Ranking], lists: Sequence[np.ndarray]) -> Texts:
    """Such as "text+vocabulary", from a mask of the targets that each ranking lists."""
    names = np.full(lists[0].shape, "", object)
    for ranking, is_listed in zip(rankings, lists, strict=True):
        names[is_listed & (names != "")] += "+"
        names += np.where(is_listed, ranking.origins[:, :1], "")
    return names
