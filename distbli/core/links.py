"""The word links of a parallel text, as they are stored with its alignment."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from distbli.core.arrays import Floats, Ints


@dataclass(frozen=True)
class LinkedWords:
    """One language's side of the links."""

    rows: Ints  # its word in each linked pair
    occurrences: Floats  # of each word, in the distinct pairs of lines
    links: Floats  # each word's, to any word
    stem_links: Floats  # those of all words that begin as it does


@dataclass(frozen=True)
class WordLinks:
    """The linked word pairs. Counts are expected values, so they need not be whole."""

    source: LinkedWords
    target: LinkedWords
    counts: Floats  # each pair's links
    stem_counts: Floats  # those of all pairs whose words begin as its own do

    def reversed(self) -> "WordLinks":
        """The same links from target to source."""
        return replace(self, source=self.target, target=self.source)

    def look_up(self, values: Floats, sources: Ints, targets: Ints) -> Floats:
        """The linked pairs' `values` at these rows, which broadcast; 0 where there is no link."""
        keys, order = self._by_key
        wanted = sources.astype(np.int64) << 32 | targets
        at = np.searchsorted(keys[:-1], wanted)
        return np.append(values, np.float32(0))[np.where(keys[at] == wanted, order[at], -1)]

    def best(self, sources: Ints, k: int) -> Ints:
        """The k targets that each of these source rows is most linked to; -1 where it has fewer."""
        rows, targets = self._by_count
        at = np.searchsorted(rows[:-1], sources)[:, None] + np.arange(k)
        at = np.minimum(at, len(rows) - 1)
        return np.where(rows[at] == sources[:, None], targets[at], np.int32(-1))

    # Both end in -1, which matches no row, for the searches that run off the end.
    @cached_property
    def _by_key(self) -> tuple[np.ndarray, np.ndarray]:
        keys = self.source.rows.astype(np.int64) << 32 | self.target.rows
        order = np.argsort(keys)
        return np.append(keys[order], -1), np.append(order, -1)

    @cached_property
    def _by_count(self) -> tuple[Ints, Ints]:
        order, end = np.lexsort((self.target.rows, -self.counts, self.source.rows)), np.int32(-1)
        return np.append(self.source.rows[order], end), np.append(self.target.rows[order], end)
