"""Two linked texts, which answer for any term: its candidates, and its occurrences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from distbli.core.arrays import Floats
from distbli.core.words import normalise_words
from distbli.text.corpus import read_only
from distbli.text.evidence import Spans, WordPairs, text_evidence
from distbli.text.index import IndexedText
from distbli.text.line_pairs import Segments, segment_of_places
from distbli.text.links import Links
from distbli.text.span_links import Linked, best_spans, gather
from distbli.text.spans import find_places, locate

PLACES = 12  # candidates of a term


@dataclass(frozen=True)
class TextCandidates:
    """What may translate some terms. Arrays are (terms, PLACES), heaviest first."""

    keys: np.ndarray  # of str, as `normalise_word` spells them; "" in an empty place
    printed: np.ndarray  # of str, with the capitals that they have inside a sentence
    present: np.ndarray  # False in an empty place
    evidence: dict[str, Floats]
    counts: np.ndarray  # (terms,), each term's occurrences
    printed_terms: list[str]  # each term as the text writes it, or "" if the text lacks it


@dataclass(frozen=True)
class Occurrences:
    """Where a term stands, and what translates it there, with one row for each occurrence.

    Spans are (start, end) places, for an `IndexedText`'s `written`, `printed` and `marked`.
    """

    source_lines: np.ndarray
    source_spans: np.ndarray
    target_lines: np.ndarray
    target_spans: np.ndarray  # empty where nothing translates the term
    chances: np.ndarray  # of each target span


@dataclass(frozen=True)
class Bitext:
    """Two texts with the links from the first to the second. Keep it: it builds its tables once."""

    source: IndexedText
    target: IndexedText
    links: Links

    def reversed(self) -> "Bitext":
        """The other direction."""
        return Bitext(self.target, self.source, self.links.reversed())

    def candidates(self, terms: Sequence[str]) -> TextCandidates:
        """Candidates and evidence for one term or more. No term's answer depends on the others.

        Memory is about 20 kB a term, so ask for a few thousand at a time.
        """
        starts, sizes, filled = np.array([locate(self.source, term) for term in terms]).T
        starts, sizes = starts.astype(np.int64), sizes.astype(np.int64)
        found = gather(self._linked, starts, sizes, PLACES)
        # A word is a candidate of many terms, and is surveyed once.
        words = self.target.ids[found.starts]
        first_places = self.target.tokens.places[self.target.tokens.place_offsets[words]]
        target_starts = np.where(found.sizes == 1, first_places, found.starts)
        distinct, rows = np.unique(target_starts << 16 | found.sizes, return_inverse=True)
        targets = Spans.of(self.target, distinct >> 16, distinct & 0xFFFF)
        asked = Spans.of(self.source, starts, sizes)
        evidence = text_evidence(asked, targets, rows, found, self._word_pairs)
        # What is left of a piece's letters makes the term a part of a word.
        evidence["term_piece"] = np.maximum(
            evidence["term_piece"], np.sqrt(1 - filled[:, None], dtype=np.float32)
        )
        keys = normalise_words(targets.printed, self.target.cutting.lowercase, self.target.language)
        return TextCandidates(
            keys=np.array(keys, object)[rows],
            printed=np.array(targets.printed, object)[rows],
            present=found.sizes > 0,
            evidence=evidence,
            counts=found.counts,
            printed_terms=asked.printed,
        )

    def occurrences(self, term: str) -> Occurrences:
        """All of a term's occurrences in lines that are paired, in the order of the text."""
        start, size, _ = locate(self.source, term)
        places = find_places(self.source, self.source.ids[start : start + size].tolist())
        return self.occurrences_at(places[self.is_paired[places]], size)

    @cached_property
    def is_paired(self) -> np.ndarray:
        """For each source place, whether its line has a translation."""
        return self._linked.segment_of >= 0

    def occurrences_at(self, places: np.ndarray, size: int) -> Occurrences:
        """The runs of `size` tokens from these paired places on, which may be of any terms."""
        places = places.astype(np.int64)
        target_spans, chances = best_spans(self._linked, places, size)
        return Occurrences(
            source_lines=self.source.line_of(places),
            source_spans=np.column_stack([places, places + size]),
            target_lines=self.target.line_of(target_spans[:, 0]),
            target_spans=target_spans,
            chances=chances,
        )

    @cached_property
    def _word_pairs(self) -> WordPairs:
        return WordPairs(self.source, self.target, self.links)

    @cached_property
    def _linked(self) -> Linked:
        source, target = self.links.source, self.links.target
        source_side = Segments(source.starts.copy(), source.sizes.copy())
        return Linked(
            source=self.source.tokens,
            target=self.target.tokens,
            source_side=source_side,
            target_side=Segments(target.starts.copy(), target.sizes.copy()),
            segment_of=segment_of_places(source_side, len(self.source.ids)),
            originals=read_only(self.links.originals),
            link_offsets=read_only(self.links.link_offsets),
            source_positions=read_only(source.positions),
            target_positions=read_only(target.positions),
            source_chances=read_only(source.chances),
            target_chances=read_only(target.chances),
        )
