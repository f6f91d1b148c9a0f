"""Dictionaries into third languages and onward from them, as a source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from distbli.core.arrays import Floats, Texts, blocks
from distbli.core.ranking import NO_TARGET, Ranking
from distbli.core.spelling import romanise, similarity
from distbli.rank import weights
from distbli.rank.candidates import Candidates
from distbli.rank.forms import stems
from distbli.rank.shares import best_of

ORIGIN = "via "  # and then the languages: "via en", or "via en+fr"
DEPTH = 8  # of each leg's ranking, the places that are followed
_PLACES = 20
_BLOCK_TERMS = 10_000
_LEAST_CHANCE = 1e-6


class Translating(Protocol):
    """What a leg needs of its `Translator`."""

    @property
    def vocabulary(self) -> Sequence[str]: ...
    @property
    def has_weak_map(self) -> bool: ...
    def spelling_of(self, term: str) -> str | None: ...
    def translate(self, terms: Sequence[str], k: int) -> Ranking: ...
    def reversed(self) -> "Translating": ...


@dataclass(frozen=True)
class Leg:
    """A direction with evidence of its own. What is `written` of it need not be ranked again."""

    translator: Translating
    written: Ranking | None = None  # with `DEPTH` places

    def spelling_of(self, term: str) -> str | None:
        """A term as the leg writes it; None if it does not hold the term."""
        return term if term in self._listed else self.translator.spelling_of(term)

    def translate(self, terms: Sequence[str]) -> Ranking:
        """The `DEPTH` best translations of each term that it holds, or whose kin it knows."""
        spellings = [self.spelling_of(term) for term in terms]
        if self.translator.has_weak_map:
            spellings = [spelt or term for spelt, term in zip(spellings, terms, strict=True)]
        known = [self.written] if self.written else []
        if missing := [s for s in dict.fromkeys(spellings) if s and s not in self._written_rows]:
            known.append(self.translator.translate(missing, DEPTH))
        ranking = Ranking.empty(terms, DEPTH)
        for part in known:
            rows = {term: row for row, term in enumerate(part.terms)}
            found = {at: rows[spelt] for at, spelt in enumerate(spellings) if spelt in rows}
            ranking.put(list(found), part.take(list(found.values())))
        return ranking

    def reversed(self) -> "Leg":
        """The same evidence, from the target language to the source language."""
        return Leg(self.translator.reversed())

    @cached_property
    def _listed(self) -> set[str]:
        return set(self.translator.vocabulary)  # which has the seeded terms too

    @cached_property
    def _written_rows(self) -> set[str]:
        return set(self.written.terms if self.written else ())


@dataclass(frozen=True)
class BridgeSource:
    """For each bridge language, the leg from the source into it and the leg on to the target."""

    legs: dict[str, tuple[Leg, Leg]]
    trust: float = 1.0  # a leg's doubt is in the confidence of its entries

    @property
    def vocabulary(self) -> Sequence[str]:
        """See `Source`."""
        lists = (first.translator.vocabulary for first, _ in self.legs.values())
        return list(dict.fromkeys(chain(*lists)))

    def spelling_of(self, term: str) -> str | None:
        """See `Source`."""
        spellings = (first.spelling_of(term) for first, _ in self.legs.values())
        return next(filter(None, spellings), None)

    def candidates(self, terms: Sequence[str], k: int) -> Iterator[Candidates]:
        """See `Source`. A term has as many as the legs suggest, whatever k is."""
        for block in blocks(len(terms), _BLOCK_TERMS):
            each = [
                _paths(terms[block], bridge, first, second)
                for bridge, (first, second) in enumerate(self.legs.values())
            ]
            paths = _Paths._make(map(np.concatenate, zip(*each, strict=True)))
            if len(paths.term):
                yield _candidates(terms[block], paths, list(self.legs))

    def reversed(self) -> "BridgeSource":
        """See `Source`."""
        legs = self.legs.items()
        return BridgeSource({name: (b.reversed(), a.reversed()) for name, (a, b) in legs})


class _Paths(NamedTuple):
    """One value for each way from a term, over a term of a bridge language, to a target."""

    term: np.ndarray  # its position
    bridge: np.ndarray  # its position
    middle: Texts
    target: Texts
    first_place: np.ndarray  # of the middle term among the term's translations, from 0
    second_place: np.ndarray
    first: Floats  # the confidence of the first leg's entry
    second: Floats


def _paths(terms: Sequence[str], bridge: int, first_leg: Leg, second_leg: Leg) -> _Paths:
    first = first_leg.translate(terms)
    middles, rows = _numbered(first.targets)
    second = second_leg.translate(middles)
    is_path = first.filled[:, :, None] & second.filled[rows]
    term, first_place, second_place = is_path.nonzero()
    middle = rows[term, first_place]
    return _Paths(
        term=term,
        bridge=np.full(len(term), bridge),
        middle=first.targets[term, first_place],
        target=second.targets[middle, second_place],
        first_place=first_place,
        second_place=second_place,
        first=first.confidence[term, first_place],
        second=second.confidence[middle, second_place],
    )


def _numbered(texts: Texts) -> tuple[list[str], np.ndarray]:
    """The distinct texts, sorted, and each text's number among them."""
    flat = texts.ravel().tolist()
    numbers = {text: number for number, text in enumerate(sorted(set(flat)))}
    return list(numbers), np.array([numbers[text] for text in flat], int).reshape(texts.shape)


class _Grid:
    """Paths by where they end: each term's likeliest targets, in arrays of (terms, places)."""

    def __init__(self, paths: _Paths) -> None:
        targets, target = _numbered(paths.target)
        ends, self._end = np.unique(paths.term * len(targets) + target, return_inverse=True)
        self.chance = np.maximum(paths.first * paths.second, _LEAST_CHANCE)  # of each path
        self.answered, row = np.unique(ends // len(targets), return_inverse=True)
        order = np.lexsort((-np.bincount(self._end, self.chance), row))
        place = np.arange(len(order)) - np.searchsorted(row, row)
        is_kept = place < _PLACES
        self._ends = np.full((len(self.answered), _PLACES), -1)
        self._ends[row[is_kept], place[is_kept]] = order[is_kept]
        self.filled = self._ends >= 0
        by_chance = np.lexsort((-self.chance, self._end))
        self._best = by_chance[np.searchsorted(self._end[by_chance], np.arange(len(ends)))]

    def total(self, values: np.ndarray) -> Floats:
        """The sum of the paths' values in each place."""
        return np.where(self.filled, np.bincount(self._end, values)[self._ends], 0).astype("f4")

    def of_best(self, values: np.ndarray, otherwise: object = 0) -> np.ndarray:
        """The value of each place's likeliest path."""
        return np.where(self.filled, values[self._best[self._ends]], np.array(otherwise))


def _candidates(terms: Sequence[str], paths: _Paths, languages: list[str]) -> Candidates:
    grid = _Grid(paths)
    answered = np.array(terms, object)[grid.answered]
    targets, middles = (grid.of_best(texts, NO_TARGET) for texts in (paths.target, paths.middle))
    by_bridge = np.stack(
        [grid.total(grid.chance * (paths.bridge == bridge)) for bridge in range(len(languages))]
    )
    evidence = _strength(paths, grid, by_bridge, targets) | _letters(answered, middles, targets)
    return Candidates(
        _origins(by_bridge > 0, languages),
        terms=answered.tolist(),
        targets=targets,
        rivals=grid.filled,
        scores=np.minimum(by_bridge.mean(axis=0), 1),
        evidence=evidence,
        weights=[weights.load("bridges")],
        # No path is surer than its weaker leg, whatever the weights make of the other evidence.
        ceiling=grid.total(np.minimum(paths.first, paths.second)),
    )


def _strength(paths: _Paths, grid: _Grid, by_bridge: Floats, targets: Texts) -> dict[str, Floats]:
    """What the legs' confidences say of each target."""
    bridges = np.count_nonzero(by_bridge.any(axis=2), axis=0)[:, None]  # that answer the term
    chance = by_bridge.sum(axis=0) / bridges
    own = stems(targets)
    same_stem = np.einsum("ijk,ik->ij", own[:, :, None] == own[:, None, :], chance)
    return {
        "chance": _log(chance),
        "chance_behind": _log(chance) - _log(best_of(chance, grid.filled)),
        "chance_share": chance / chance.sum(axis=1, keepdims=True),
        "stem_chance": _log(same_stem),
        "other_bridges": _log(by_bridge.sum(axis=0) - by_bridge.max(axis=0)),
        "bridges": np.log(bridges),
        "paths": np.log1p(grid.total(np.ones(len(paths.term))) / bridges),
        "first_leg": _log(grid.of_best(paths.first)),
        "second_leg": _log(grid.of_best(paths.second)),
        "first_sure": grid.of_best(paths.first),
        "second_sure": grid.of_best(paths.second),
        "first_place": np.log1p(grid.of_best(paths.first_place)),
        "second_place": np.log1p(grid.of_best(paths.second_place)),
    }


def _letters(terms: Texts, middles: Texts, targets: Texts) -> dict[str, Floats]:
    """How each target is written, beside its term and the middle term of its likeliest path."""
    distinct, numbers = _numbered(targets)
    words = np.array([len(target.split()) for target in distinct])[numbers]
    return {
        "spelling": similarity(romanise(terms.tolist())[:, None], romanise(distinct)[numbers]),
        "same": targets == terms[:, None],
        "first_copies": middles == terms[:, None],
        "second_copies": middles == targets,
        "extra_words": words - np.array([[len(term.split())] for term in terms]),
    }


def _origins(reaches: np.ndarray, languages: list[str]) -> Texts:
    """Such as "via en+fr", from a mask of (bridges, terms, places)."""
    names = np.full(reaches.shape[1:], "", object)
    for language, is_reached in zip(languages, reaches, strict=True):
        names[is_reached & (names != "")] += "+"
        names[is_reached] += language
    return ORIGIN + names


def _log(chance: Floats) -> Floats:
    return np.log(np.maximum(chance, _LEAST_CHANCE))
