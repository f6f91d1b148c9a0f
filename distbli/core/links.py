"""The word links of a parallel text, as they are stored with its alignment."""

from dataclasses import dataclass, replace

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
