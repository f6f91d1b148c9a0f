"""How much of a term its candidates account for, word by word, in a shared space."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from distbli.core.arrays import Floats, Ints, Texts
from distbli.core.language import Language
from distbli.core.spelling import romanise
from distbli.rank.evidence import FREQUENT
from distbli.rank.space import Space

_MOST_PARTS = 6  # of a phrase, that are compared
_NO_VECTOR = -1
_LONGEST_ENDING, _SHORTEST_STEM, _SHORTEST_HEAD = 3, 5, 3  # letters
_LONGEST_COMPOUND = 40
_BETWEEN_WORDS = re.compile(r"[\s\-/()]+")


class _Parts(NamedTuple):
    """The words of some terms, with a compound as two. Arrays end in an axis of `_MOST_PARTS`."""

    rows: Ints  # of their vectors
    words: Texts  # the whole word that each is in, in Latin letters
    letters: Ints  # of that word, and 0 in an empty place

    def take(self, at: np.ndarray) -> "_Parts":
        return _Parts(self.rows[at], self.words[at], self.letters[at])


def coverage(terms: Sequence[str], targets: Texts, space: Space) -> dict[str, Floats]:
    """The share of each term that a target accounts for, and of the target that the term does.

    A part is accounted for by one of the other side that is near it or is spelt like it. So
    "kerndichte" covers "core density", and "dichte" only half of it. Arrays are (terms, places).
    """
    distinct, places = np.unique(targets.astype(str), return_inverse=True)
    ours = _parts(terms, space.source.language)
    theirs = _parts(distinct.tolist(), space.target.language).take(places.reshape(targets.shape))
    matches = np.maximum(_nearness(ours, theirs, space), _likeness(ours, theirs))

    def share(best: Floats, letters: Ints) -> Floats:
        return best.sum(axis=2) / np.maximum(np.count_nonzero(letters, axis=2), 1)

    return {
        "term_covered": share(matches.max(axis=2), ours.letters[:, None]),
        "target_covered": share(matches.max(axis=3), theirs.letters),
    }


def _nearness(ours: _Parts, theirs: _Parts, space: Space) -> Floats:
    """(terms, places, their parts, our parts): 1 from the cosine of a usual translation up."""
    cosines = np.zeros((*theirs.rows.shape, _MOST_PARTS), np.float32)
    for term, (own, others) in enumerate(zip(ours.rows, theirs.rows, strict=True)):
        if (own != _NO_VECTOR).any():
            vectors = np.where(own[:, None] == _NO_VECTOR, 0, space.source.vectors[own])
            is_known = others != _NO_VECTOR
            cosines[term, is_known] = space.target.vectors[others[is_known]] @ vectors.T
    return np.clip(cosines / space.source.projection.closest[FREQUENT].mean(), 0, 1)


def _likeness(ours: _Parts, theirs: _Parts) -> Floats:
    """The same by spelling: 0 unless about half of the shorter word's letters are in the other."""
    shorter = np.minimum(ours.letters[:, None, None], theirs.letters[..., None])
    term, place, their_part, our_part = asked = shorter.nonzero()
    left, right = ours.words[term, our_part], theirs.words[term, place, their_part]
    common = cpdist(left.tolist(), right.tolist(), scorer=LCSseq.similarity)
    likeness = np.zeros(shorter.shape, np.float32)
    likeness[asked] = np.clip(2 * common / (shorter[asked] + 1) - 0.9, 0, 1)
    return likeness


def _parts(terms: Sequence[str], language: Language) -> _Parts:
    shape = len(terms), _MOST_PARTS
    rows, letters = np.full(shape, _NO_VECTOR, np.int32), np.zeros(shape, np.int32)
    words = np.full(shape, "", object)
    rows_of = cache(partial(_rows_of_parts, known=language.rows))
    for position, term in enumerate(terms):
        own = [word for word in _BETWEEN_WORDS.split(term) if word]
        spelt = zip(own, romanise(own), strict=True)
        parts = [(row, latin) for word, latin in spelt for row in rows_of(word)]
        for part, (row, latin) in enumerate(parts[:_MOST_PARTS]):
            at = position, part
            rows[at], words[at], letters[at] = row, latin, len(latin)
    return _Parts(rows, words, letters)


def _rows_of_parts(word: str, known: Mapping[str, int]) -> list[int]:
    """A word's row, or else those of the two commonest words that it is made of."""
    if (row := _row_of_form(word, known)) != _NO_VECTOR or len(word) > _LONGEST_COMPOUND:
        return [row]
    splits = []
    for cut in range(_SHORTEST_HEAD, len(word) - _SHORTEST_HEAD):
        head = known.get(word[:cut], _NO_VECTOR)
        if head == _NO_VECTOR and cut >= _SHORTEST_STEM:  # one letter may join the two
            head = known.get(word[: cut - 1], _NO_VECTOR)
        splits.append([head, _row_of_form(word[cut:], known)])
    if whole := [split for split in splits if _NO_VECTOR not in split]:
        return min(whole, key=lambda split: split[0] * split[1])
    # Failing that, one end is a word. A short one may be so by chance.
    by_tail = (split for split in splits[:-1] if split[1] != _NO_VECTOR)
    by_head = (split for split in reversed(splits[2:]) if split[0] != _NO_VECTOR)
    return next(by_tail, None) or next(by_head, [_NO_VECTOR])


def _row_of_form(word: str, known: Mapping[str, int]) -> int:
    """The word's row, or else that of the word without a short ending."""
    shortest = max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM)
    forms = (word[:end] for end in range(len(word) - 1, shortest - 1, -1))
    return next((known[form] for form in (word, *forms) if form in known), _NO_VECTOR)
