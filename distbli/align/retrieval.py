"""Retrieve stages: ranked translations with their confidence. Needs numpy alone, to start fast."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from distbli.align import dinu, ranking
from distbli.align.projection import HUB_NEIGHBOURS, Alignment
from distbli.align.settings import Retrieval
from distbli.core import spelling
from distbli.core.arrays import Floats, Ints, Neighbours, lengths, unit
from distbli.core.language import Language

_BLOCK_SCORES = 1 << 24
_BLOCK_WORDS = 20_000
_SHORTLIST_SLACK = 4  # for the rounding of the 8-bit search
_Products = Callable[[Floats, Floats, Ints], Floats]


class Translations(NamedTuple):
    """Target rows, scores and confidences, each (words, k), best first."""

    rows: Ints
    scores: Floats
    confidence: Floats


class Queries(NamedTuple):
    words: Sequence[str]
    rows: Ints  # their frequency ranks
    mapped: Floats
    hubs: Floats

    def part(self, part: slice) -> "Queries":
        return Queries(self.words[part], self.rows[part], self.mapped[part], self.hubs[part])


def _blocks(count: int, size: int) -> list[slice]:
    return [slice(at, min(at + size, count)) for at in range(0, count, size)]


def _plain_products(x: Floats, y: Floats, rows: Ints) -> Floats:
    """`search.rescore` without the wait for numba."""
    return np.column_stack([np.einsum("ij,ij->i", x, y[at]) for at in rows.T])


class Translator:
    """One direction of an alignment."""

    def __init__(
        self, source: Language, target: Language, alignment: Alignment, settings: Retrieval
    ) -> None:
        self.source, self.target, self.alignment, self.settings = (
            source,
            target,
            alignment,
            settings,
        )
        # In the blocks of `translate_top`, so that a word has the same bits on either side.
        self._targets = np.empty((len(target.words), alignment.target.matrix.shape[1]), np.float32)
        for part in _blocks(len(target.words), _BLOCK_WORDS):
            self._targets[part] = alignment.target.apply(target.words[part], target.vectors[part])
        self._lengths = lengths(self._targets)[:, 0]
        self._targets *= np.reciprocal(self._lengths)[:, None]

    def reversed(self) -> "Translator":
        return Translator(self.target, self.source, self.alignment.reversed(), self.settings)

    def known(self, rows: Sequence[int] | np.ndarray) -> Queries:
        """Words of the source vocabulary, by row."""
        rows = np.asarray(rows, np.int32)
        words = [self.source.words[row] for row in rows]
        mapped = unit(self.alignment.source.apply(words, self.source.vectors[rows]))
        return Queries(words, rows, mapped, self.alignment.source.hubs[rows])

    def unseen(self, words: Sequence[str], vectors: Floats) -> Queries:
        """Other words, which count as rarer than all known ones."""
        mapped = unit(self.alignment.source.apply(words, vectors))
        nearest = (np.sort(self._targets @ row)[-HUB_NEIGHBOURS:] for row in mapped)
        hubs = np.array([cosines.mean() for cosines in nearest], np.float32)
        return Queries(words, np.full(len(words), len(self.source.words), np.int32), mapped, hubs)

    def translate(self, queries: Queries, k: int) -> Translations:
        """Exactly, by comparing every word with every target."""
        step = max(1, _BLOCK_SCORES // len(self._targets))
        blocks = map(queries.part, _blocks(len(queries.rows), step))
        return self._joined([self._rank(block, self.best(block, k), k) for block in blocks], k)

    def translate_top(self, count: int, k: int) -> Translations:
        """The most frequent words, through 8-bit shortlists that are rescored exactly."""
        from distbli.align.search import nearest_evenly

        retrieve, parts = self.settings.retrieve, []
        keys = self._targets * self._lengths[:, None] if retrieve == "dot" else self._targets
        for part in _blocks(count, _BLOCK_WORDS):
            queries = self.known(np.arange(part.start, part.stop))
            if retrieve == "dinu":
                parts.append(self.translate(queries, k))
                continue
            penalties = self._penalty(queries.hubs), self._penalty(self.alignment.target.hubs)
            found, _ = nearest_evenly(queries.mapped, keys, penalties, self._shortlisted(k))
            parts.append(self._rescored(queries, found.rows, k))
        return self._joined(parts, k)

    def translate_both_ways(self, count: int | None, k: int) -> tuple[Translations, Translations]:
        """Exactly `translate_top` of this direction and of its reverse, mostly from one search."""
        from distbli.align.search import nearest_evenly

        back = self.reversed()
        sizes = len(self.source.words), len(self.target.words)
        counts = len(self.source.words[:count]), len(self.target.words[:count])
        if counts != sizes or self.settings.retrieve not in ("csls", "cosine"):
            return self.translate_top(counts[0], k), back.translate_top(counts[1], k)
        penalties = (
            self._penalty(self.alignment.source.hubs),
            self._penalty(self.alignment.target.hubs),
        )
        depths = self._shortlisted(k), back._shortlisted(k)
        forward, backward = nearest_evenly(back._targets, self._targets, penalties, *depths)
        return (
            self._every_word(back._targets, forward.rows, k),
            back._every_word(self._targets, backward.rows, k),
        )

    def _every_word(self, mapped: Floats, shortlists: Ints, k: int) -> Translations:
        rows = np.arange(len(mapped), dtype=np.int32)
        queries = Queries(self.source.words, rows, mapped, self.alignment.source.hubs)
        parts = _blocks(len(rows), _BLOCK_WORDS)
        return self._joined(
            [self._rescored(queries.part(at), shortlists[at], k) for at in parts], k
        )

    def _penalty(self, hubs: Floats) -> Floats:
        return hubs * np.float32(0.5 if self.settings.retrieve == "csls" else 0)

    def _shortlisted(self, k: int) -> int:
        return self._depth(k) + _SHORTLIST_SLACK

    def _rescored(self, queries: Queries, rows: Ints, k: int) -> Translations:
        from distbli.align.search import rescore

        scale, penalty = self._scale_and_penalty
        scores = rescore(queries.mapped, self._targets, rows) * scale[rows] - penalty[rows]
        best = Neighbours(rows, scores).sorted().first(self._depth(k))
        return self._rank(queries, best, k, rescore)

    def _joined(self, parts: list[Translations], k: int) -> Translations:
        if not parts:
            return Translations(np.empty((0, k), np.int32), *np.empty((2, 0, k), np.float32))
        return Translations(*(np.vstack(field) for field in zip(*parts, strict=True)))

    def _depth(self, k: int) -> int:
        return min(max(k, ranking.DEPTH), len(self._targets))

    @cached_property
    def _scale_and_penalty(self) -> tuple[Floats, Floats]:
        """CSLS, cosine and the dot product all rank by scale·cos − penalty of the target."""
        ones, retrieve = np.ones_like(self._lengths), self.settings.retrieve
        if retrieve == "csls":
            return 2 * ones, self.alignment.target.hubs
        return self._lengths if retrieve == "dot" else ones, 0 * ones

    @cached_property
    def _pivot_cosines(self) -> Floats:
        pivots = self.known(dinu.pivot_rows(len(self.source.words)))
        return dinu.pivot_cosines(pivots.mapped, self._targets)

    @cached_property
    def _romanised_rows(self) -> dict[str, int]:
        return spelling.first_rows(self.target.romanised)

    def best(self, queries: Queries, k: int) -> Neighbours:
        """The candidates by the vectors alone."""
        scores = queries.mapped @ self._targets.T
        if self.settings.retrieve == "dinu":
            scores = dinu.corrected(scores, self._pivot_cosines)
        else:
            scores *= self._scale_and_penalty[0]
            scores -= self._scale_and_penalty[1]
        depth = self._depth(k)
        rows = np.sort(np.argpartition(scores, -depth, axis=1)[:, -depth:], axis=1)
        return Neighbours(rows.astype(np.int32), np.take_along_axis(scores, rows, 1)).sorted()

    def examine(
        self, queries: Queries, rows: Ints, products: _Products = _plain_products
    ) -> tuple[ranking.Evidence, np.ndarray]:
        """The evidence on these candidates and, in a last column, on the word spelt the same.

        The second result marks the ones that compete for the top. That last column does only
        where spelling counts, and where no earlier competitor is the same word.
        """
        words = np.array(queries.words, object)
        twins = np.full(len(words), -1, np.int32)
        if self.settings.spelling or self.settings.identity:
            twins[:] = [self.target.rows.get(word, -1) for word in words]
        spelt = {}
        if self.settings.spelling:
            romanised = spelling.romanise(queries.words)
            same = twins.copy()
            twins[same < 0] = [self._romanised_rows.get(word, -1) for word in romanised[same < 0]]
        rivals = np.tile(np.arange(rows.shape[1] + 1) < ranking.DEPTH, (len(words), 1))
        rivals[:, -1] = (twins >= 0) & (rows[:, : ranking.DEPTH] != twins[:, None]).all(axis=1)
        rows = np.column_stack([rows, np.maximum(twins, 0)])
        if self.settings.spelling:
            spelt = {
                "spelling": spelling.similarity(romanised[:, None], self.target.romanised[rows]),
                "same": (rows == same[:, None]).astype(np.float32),
                "length": np.array([[len(word)] for word in romanised], np.float32),
            }
        side = self.alignment.target
        known = (
            products(queries.mapped, self._targets, rows),
            queries.hubs[:, None],
            side.hubs[rows],
            side.closest[rows],
        )
        return ranking.Evidence(queries.rows[:, None], rows, *known, **spelt), rivals

    def _rank(
        self, queries: Queries, best: Neighbours, k: int, products: _Products = _plain_products
    ) -> Translations:
        evidence, rivals = self.examine(queries, best.rows, products)
        rows, logits = evidence.target_rows, ranking.logits(evidence)
        scores = np.column_stack([best.scores, best.scores[:, 0]])
        if self.settings.retrieve == "csls":
            scores = evidence.csls
        # Rivals come first and the others keep their order, so no rank depends on k.
        keys = np.where(rivals, 0.0, 1e6) + np.arange(rows.shape[1])
        if self.settings.spelling:
            scores = ranking.as_scores(evidence, logits)
            keys = np.where(rivals, -logits, keys)
        keys[~rivals & (rows == rows[:, -1:]) & rivals[:, -1:]] = np.inf  # the twin, once more
        keys[~rivals[:, -1], -1] = np.inf
        if self.settings.identity:
            own = np.array([[self.target.rows.get(word, -1)] for word in queries.words])
            keys[rivals & (rows == own)] = -np.inf
        aligned, weights = self.alignment.aligned, self.alignment.confidence
        confidence = ranking.confidence(evidence, logits, rivals, aligned, weights)
        order = np.argsort(keys, axis=1, kind="stable")[:, : min(k, best.rows.shape[1])]
        falling = (
            np.minimum.accumulate(np.take_along_axis(values, order, 1), axis=1)
            for values in (scores, confidence)
        )
        return Translations(np.take_along_axis(rows, order, 1), *falling)
