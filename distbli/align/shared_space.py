"""One space for many languages, from the dictionaries of pairs that connect them.

1. Each language gets the linear map that best predicts what all languages agree on, a generalised
   canonical correlation analysis with the words of one language as its rows.
2. Each word then moves towards its translations (retrofitting), which carries
   over what the dictionaries know and a linear map cannot hold, such as spelling.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array

from distbli.align.maps import whitening
from distbli.align.refine import first_choices
from distbli.core.arrays import Floats, unit
from distbli.core.directions import Direction
from distbli.core.language import Language
from distbli.search import csls

WORDS = 20_000  # of each language: the maps are fitted on these, and others move towards them
ROUNDS = 3
PULL = 0.5  # of a word's sure translations, against 1 for its own place
KIN = 3  # languages that each is tied to besides its parent, for forms that the parent lacks
_KINSHIP_WORDS = 3000
_ROOT_SHARE = 0.3  # of a root word's own place in what it passes on; the rest is its translations'


def trees(signals: Mapping[Direction, float]) -> list[dict[str, str | None]]:
    """For each connected group of languages, largest first, each language's parent.

    The first of a group is its root, which has the most pairs and no parent. The others follow by
    their distance from it, each under the nearer language with which it has the best signal.
    {("de", "en"): 2.5, ("en", "fr"): 3.0} gives [{"en": None, "de": "en", "fr": "en"}].
    """
    partners: dict[str, dict[str, float]] = defaultdict(dict)
    for (a, b), signal in sorted(signals.items()):
        partners[a][b] = partners[b][a] = max(signal, partners[a].get(b, signal))
    left, found = sorted(partners), []
    while left:
        root = max(left, key=lambda name: (len(partners[name]), sum(partners[name].values())))
        parents: dict[str, str | None] = {}
        reached: dict[str, str | None] = {root: None}
        while reached:
            parents |= reached
            left = [name for name in left if name not in parents]
            reached = {}
            for name in left:
                if placed := [other for other in partners[name] if other in parents]:
                    reached[name] = max(placed, key=partners[name].__getitem__)
        found.append(parents)
    return sorted(found, key=len, reverse=True)


def frequent(language: Language) -> Language:
    """The first `WORDS` words, with normalised vectors."""
    return replace(language, words=language.words[:WORDS], vectors=language.top(WORDS))


class SharedSpace:
    """The maps of all languages of one tree, and the ties that draw their words together.

    `languages` are each one's `frequent` words. `confidences[name]` holds one for each pair of
    words, with a row for every word of that language and a column for every word of its parent.
    """

    def __init__(
        self,
        languages: Mapping[str, Language],
        parents: Mapping[str, str | None],
        confidences: Mapping[str, csr_array],
    ) -> None:
        self._root, self._ties = next(iter(parents)), defaultdict[str, dict[str, csr_array]](dict)
        self._parents = {name: parent for name, parent in parents.items() if parent is not None}
        self._sizes = {name: len(language.words) for name, language in languages.items()}
        self._down = {}  # from a parent's frequent words to those of its child
        for name, parent in self._parents.items():
            self.tie(name, parent, confidences[name])
            self._down[name] = _capped(confidences[name][:WORDS, :WORDS].T.tocsr())
        self._maps = self._fit({name: language.vectors for name, language in languages.items()})
        self._mapped = {
            name: replace(language, vectors=unit(language.vectors @ self._maps[name]))
            for name, language in languages.items()
        }

    def kin(self) -> dict[Direction, float]:
        """Each language's `KIN` closest that have no tie to it yet, with their mean cosine."""
        names = sorted(self._parents)
        reach = {self._root: diags_array(np.ones(self._sizes[self._root]), format="csr")}
        reach[self._root] = reach[self._root][:_KINSHIP_WORDS].astype(np.float32)
        for name, parent in self._parents.items():
            reach[name] = reach[parent] @ self._down[name]
        # Each language's translations of the root's commonest words, or zeros.
        words = np.stack([unit(reach[name] @ self._mapped[name].vectors) for name in names])
        has, flat = np.asarray(words.any(axis=2), np.float32), words.reshape(len(names), -1)
        cosines = flat @ flat.T / np.maximum(has @ has.T, 1)
        found = {}
        for name, to_others in zip(names, cosines, strict=True):
            others = (at for at in np.argsort(-to_others, kind="stable") if names[at] != name)
            for at in [at for at in others if names[at] not in self._ties[name]][:KIN]:
                found[min(name, names[at]), max(name, names[at])] = max(float(to_others[at]), 0.0)
        return found

    def neighbours(self, a: str, b: str, spelling: bool) -> csr_array:
        """A 1 for each two frequent words of `a` and `b` that are each other's nearest by CSLS."""
        x, y = self._mapped[a], self._mapped[b]
        found = csls.neighbours(x.vectors, y.vectors)
        pairs = csls.mutual_pairs(first_choices(found, x, y, spelling))
        return csr_array((np.ones(pairs.size, np.float32), pairs), (len(x.words), len(y.words)))

    def tie(self, a: str, b: str, confidences: csr_array) -> None:
        """Draw words of `a` (rows) and of `b` (columns) together, by these confidences."""
        weights = confidences.power(2)
        self._ties[a][b], self._ties[b][a] = weights[:, :WORDS], weights.T.tocsr()[:, :WORDS]

    def vectors(self, name: str, language: Language) -> Floats:
        """The unit vectors of all words of a language, given its whole table."""
        mapped = unit(language.normalised(slice(None)) @ self._maps[name])
        places = [
            self._agreed if other == self._root else self._mapped[other].vectors
            for other in self._ties[name]
        ]
        mapped += PULL * _mean(self._ties[name].values(), places, mapped.shape)
        return unit(mapped)

    @cached_property
    def _agreed(self) -> Floats:
        """Where all languages together put the root's frequent words."""
        mapped, ties = self._mapped[self._root].vectors, self._ties[self._root]
        places = [self._mapped[other].vectors for other in ties]
        pulled = _mean((weights[: len(mapped)] for weights in ties.values()), places, mapped.shape)
        return unit(_ROOT_SHARE * mapped + pulled)

    def _fit(self, vectors: Mapping[str, Floats]) -> dict[str, Floats]:
        rows = {n: self._down[n] for n, parent in self._parents.items() if parent == self._root}
        # The root counts as one more language, with the mean weight of the others.
        weight = np.mean([ties.sum(axis=1) for ties in rows.values()], axis=0)
        rows[self._root] = diags_array(weight, format="csr")
        weight = np.maximum(weight * len(rows), 1e-6)[:, None]
        solvers = {name: _inverse_scatter(vectors[name], ties) for name, ties in rows.items()}
        agreed = vectors[self._root]
        for _ in range(ROUNDS):
            wanted = agreed @ whitening(agreed * np.sqrt(weight))
            maps = {n: solvers[n] @ (vectors[n].T @ (rows[n].T @ wanted)) for n in rows}
            agreed = sum(rows[n] @ (vectors[n] @ maps[n]) for n in rows) / weight
        # An axis counts by the share of it that the languages can predict.
        shares, axes = np.linalg.eigh((agreed * weight).T @ wanted)
        maps = {name: matrix @ (axes * shares)[:, ::-1] for name, matrix in maps.items()}
        for name, parent in self._parents.items():
            if name not in maps:
                wanted = self._down[name].T @ (vectors[parent] @ maps[parent])
                solver = _inverse_scatter(vectors[name], self._down[name])
                maps[name] = solver @ (vectors[name].T @ wanted)
        return maps


def _capped(ties: csr_array) -> csr_array:
    """Rows that add up to 1 at most, so that a word with many forms counts no more than others."""
    return (diags_array(1 / np.maximum(ties.sum(axis=1), 1)) @ ties).tocsr()


def _inverse_scatter(vectors: Floats, ties: csr_array) -> Floats:
    """What solves least squares for the words that are the columns of `ties`, by their weights."""
    weights = ties.sum(axis=0)
    white = whitening(vectors[weights > 0] * np.sqrt(weights[weights > 0])[:, None])
    return white @ white.T


def _mean(ties: Iterable[csr_array], places: Iterable[Floats], shape: tuple[int, ...]) -> Floats:
    """Each word's weighted mean of the places that it is tied to; shorter if the ties are weak."""
    total, weight = np.zeros(shape, np.float32), np.zeros((shape[0], 1), np.float32)
    for weights, vectors in zip(ties, places, strict=True):
        total[: weights.shape[0]] += weights @ vectors
        weight[: weights.shape[0], 0] += weights.sum(axis=1)
    total /= np.maximum(weight, 1)
    return total
