"""A word aligner: the links of two texts that translate each other line by line.

Expectation maximisation learns how likely one word translates another, first without word order
and then with it. Each language chooses among the other's tokens, and only what both choose is
counted. Lines pass through in blocks, so memory follows the vocabulary.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
import scipy.sparse as sp

from distbli.core.arrays import WordPair, blocks
from distbli.core.spelling import similarity
from distbli.text import hmm
from distbli.text.index import IndexedText
from distbli.text.kinship import letter_pair_bits, pooled, stem_groups
from distbli.text.line_pairs import Segments, cut_segments, find_originals, strongest_meetings
from distbli.text.links import LinkedSide, Links
from distbli.text.slips import check_pairing
from distbli.text.spans import find_places
from distbli.text.text_settings import LinkSettings

_BLOCK_CELLS = 2**21
_BLOCK_PAIRS = 2**20
_PARTNERS = 40  # of each word, that the table starts with
_FREE_ROUNDS = 2  # without word order
_UNLINKED = 0.07  # the weight of choosing nothing, against 1 for all tokens together
_UNLISTED = 1e-7  # the chance of a pair that the table lacks
_FEWEST = 1e-3  # a pair with fewer links leaves the table
_FEWEST_STORED = 0.05
_STEM_WEIGHT = 40.0  # the links at which a word's own count as much as those of its stems
_SMOOTHING = 4.0  # links that each word has with no word at all
_ALIKE = 1.0  # links that two words get for being spelt the same
_SEEDED = 2.0  # links that a seed gets, and gets again for each occurrence of its rarer term


@dataclass
class _Table:
    """The pairs of words that may be linked, in the order of their source words."""

    sources: np.ndarray
    targets: np.ndarray
    links: np.ndarray  # from the last round
    given: np.ndarray  # by spelling and seeds

    def only(self, kept: np.ndarray) -> "_Table":
        return _Table(self.sources[kept], self.targets[kept], self.links[kept], self.given[kept])

    def row_offsets(self, words: int) -> np.ndarray:
        return np.searchsorted(self.sources, np.arange(words + 1, dtype=np.int32))


def link_texts(
    source: IndexedText, target: IndexedText, seeds: Sequence[WordPair], settings: LinkSettings
) -> Links:
    """Link the tokens of two texts. `seeds` are (source term, target term) that are known.

    Swapping the languages gives the same links, `reversed`.
    """
    if source.language > target.language:
        return link_texts(target, source, [(b, a) for a, b in seeds], settings).reversed()
    pairing = check_pairing(source, target)
    sides = cut_segments(source, target, pairing.source_lines, pairing.target_lines)
    originals = find_originals(source, target, *sides)
    is_original = originals == np.arange(len(originals))
    aligner = _Aligner(
        source,
        target,
        sides[0].only(is_original),
        sides[1].only(is_original),
        settings.stem_letters,
    )
    table = aligner.learn(seeds, settings.rounds)

    sizes, links = np.zeros(len(originals), np.int64), [np.empty((4, 0), np.uint8)]
    waiting = np.flatnonzero(is_original)
    for block, by_source, by_target in aligner.expect(table, in_order=True):
        block_sizes, block_links = hmm.strong_links(block, by_source, by_target)
        sizes[waiting[: len(block_sizes)]], waiting = block_sizes, waiting[len(block_sizes) :]
        links.append(block_links)
    source_positions, target_positions, source_chances, target_chances = np.hstack(links)
    table = table.only(table.links > _FEWEST_STORED)
    return Links(
        source=LinkedSide(
            sides[0].starts, sides[0].sizes, source_positions, source_chances, table.sources
        ),
        target=LinkedSide(
            sides[1].starts, sides[1].sizes, target_positions, target_chances, table.targets
        ),
        link_offsets=np.r_[0, np.cumsum(sizes)],
        originals=originals,
        pair_links=table.links,
        signal=pairing.signal,
        slips=pairing.slips,
    )


class _Aligner:
    """The model of one pair of texts while it is learned."""

    def __init__(
        self,
        source: IndexedText,
        target: IndexedText,
        source_side: Segments,
        target_side: Segments,
        stem_letters: int,
    ) -> None:
        self.source, self.target = source, target
        self.source_side, self.target_side = source_side, target_side
        self.source_stems = stem_groups(source.spellings.letters, stem_letters)
        self.target_stems = stem_groups(target.spellings.letters, stem_letters)
        jumps = np.r_[0.5 ** np.abs(np.arange(hmm.NEAR) - hmm.BACK - 0.5), 1.0]
        self.source_counts = hmm.Choosing(np.empty(0), source.counts.astype(float), jumps)
        self.target_counts = hmm.Choosing(np.empty(0), target.counts.astype(float), jumps)

    def learn(self, seeds: Sequence[WordPair], rounds: int) -> _Table:
        """Run all rounds but the last, which gives the links."""
        table = self._first_table(seeds)
        for done in range(_FREE_ROUNDS + rounds - 1):
            for _ in self.expect(table, in_order=done >= _FREE_ROUNDS):
                pass
            fewest = _FEWEST if done >= _FREE_ROUNDS else _FEWEST / 100  # early rounds are unsure
            table = table.only(table.links + table.given > fewest)
        return table

    def expect(
        self, table: _Table, in_order: bool
    ) -> Iterator[tuple[hmm.Block, np.ndarray, np.ndarray]]:
        """One round: yields each block with both languages' posteriors, and renews the counts."""
        source_pairs, target_pairs = self._chances(table)
        source_model, self.source_counts = _renewed(source_pairs, self.source_counts, in_order)
        target_model, self.target_counts = _renewed(target_pairs, self.target_counts, in_order)
        row_offsets = table.row_offsets(len(self.source.words))
        links = np.zeros(len(table.links) + 1)
        for block in self._blocks():
            pairs = hmm.cell_pairs(block, row_offsets, table.targets, len(self.target.words))
            by_source = hmm.posteriors(
                block, pairs, source_model, self.source_counts, True, in_order
            )
            by_target = hmm.posteriors(
                block, pairs, target_model, self.target_counts, False, in_order
            )
            hmm.add_agreed(links, pairs, by_source, by_target)
            yield block, by_source, by_target
        table.links = links[:-1].astype(np.float32)

    def _blocks(self) -> Iterator[hmm.Block]:
        offsets = np.r_[0, np.cumsum(self.source_side.sizes * self.target_side.sizes)]
        starts = np.searchsorted(offsets, np.arange(0, offsets[-1], _BLOCK_CELLS))
        for start, end in pairwise([*starts, len(offsets) - 1]):
            yield hmm.Block(
                source_ids=self.source.tokens.ids,
                target_ids=self.target.tokens.ids,
                source=self.source_side.only(slice(start, end)),
                target=self.target_side.only(slice(start, end)),
                cell_offsets=offsets[start : end + 1] - offsets[start],
            )

    def _meetings(self) -> sp.csr_array:
        """How strongly two words go together, where one is among the other's best partners."""

        def one_way(
            text: IndexedText, side: Segments, other: IndexedText, other_side: Segments
        ) -> sp.csr_array:
            met = strongest_meetings(text.tokens, side, other.tokens, other_side, _PARTNERS, 0.0)
            shape = len(text.words), len(other.words)
            return sp.csr_array((met.strengths, (met.words, met.others)), shape)

        forth = one_way(self.source, self.source_side, self.target, self.target_side)
        back = one_way(self.target, self.target_side, self.source, self.source_side).T.tocsr()
        return forth.maximum(back)

    def _first_table(self, seeds: Sequence[WordPair]) -> _Table:
        """The pairs that meet most strongly, and those of the seeds."""
        listed, seeded = self._meetings(), _seed_links(self.source, self.target, seeds)
        if seeded.nnz:
            listed += 1e-6 * seeded
        sources = np.repeat(np.arange(listed.shape[0], dtype=np.int32), np.diff(listed.indptr))
        targets, links = listed.indices.astype(np.int32, copy=False), listed.data
        given = _ALIKE * _alikeness(self.source, self.target, sources, targets)
        for part in blocks(len(links), _BLOCK_PAIRS):
            rows, columns = sources[part], targets[part]
            links[part] *= np.minimum(self.source.counts[rows], self.target.counts[columns])
            if seeded.nnz:
                given[part] += seeded[rows, columns]
        return _Table(sources, targets, links, given)

    def _chances(self, table: _Table) -> tuple[np.ndarray, np.ndarray]:
        """The chance of each pair's source word given its target word, and the reverse.

        A rare word leans on the words that begin or end as it does.
        """
        links = table.links + table.given
        row_offsets = table.row_offsets(len(self.source.words))
        lent = np.zeros(len(links), np.float32)
        for source_stems, target_stems in product(self.source_stems, self.target_stems):
            by_stem = np.argsort(source_stems, kind="stable")
            together = pooled(
                row_offsets, table.targets, links, by_stem, source_stems, target_stems
            )
            together *= _shares(self.source, source_stems)[table.sources]
            together *= _shares(self.target, target_stems)[table.targets] / 4
            lent += together
        return (
            _given_word(links, lent, table.targets, len(self.target.words)),
            _given_word(links, lent, table.sources, len(self.source.words)),
        )


def _given_word(links: np.ndarray, lent: np.ndarray, words: np.ndarray, count: int) -> np.ndarray:
    """Each pair's chance given its word in `words`, and last that of a pair that is not listed."""
    parts = blocks(len(links), _BLOCK_PAIRS)  # a large text has tens of millions of pairs

    def totals(values: np.ndarray) -> np.ndarray:
        sums = (np.bincount(words[part], values[part], count) for part in parts)
        return sum(sums, np.zeros(count))

    word_links = totals(links)
    trust = (word_links / (word_links + _STEM_WEIGHT)).astype(np.float32)
    chances = np.zeros(len(links) + 1, np.float32)
    for part in parts:
        chances[part] = lent[part] + trust[words[part]] * (links[part] - lent[part])
    chances[:-1] /= (totals(chances) + _SMOOTHING).astype(np.float32)[words]
    chances += np.float32(_UNLISTED)
    return chances


def _shares(text: IndexedText, stems: np.ndarray) -> np.ndarray:
    """Each word's share of the tokens that have its stem."""
    return (text.counts / np.bincount(stems, text.counts)[stems]).astype(np.float32)


def _renewed(
    pairs: np.ndarray, counts: hmm.Choosing, in_order: bool
) -> tuple[hmm.Choosing, hmm.Choosing]:
    """The model that the last round's counts give, and the counts for the next round to add to."""
    unlinked, jumps = counts.unlinked + 0.01, counts.jumps + 0.01
    model = hmm.Choosing(
        pairs=pairs,
        unlinked=(_UNLINKED * unlinked / unlinked.sum()).astype(np.float32),
        jumps=(jumps / jumps.sum()).astype(np.float32),
    )
    next_jumps = np.zeros(hmm.JUMPS) if in_order else counts.jumps
    return model, hmm.Choosing(counts.pairs, np.zeros(len(unlinked)), next_jumps)


def _alikeness(
    source: IndexedText, target: IndexedText, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """For pairs of words, 1 if they are spelt the same, down to 0 if half their letters differ."""
    alike = np.zeros(len(sources), np.float32)
    for source_words, target_words, weight, shortest in (
        (source.spellings.letters, target.spellings.letters, 1.0, 1),
        (source.spellings.sounds, target.spellings.sounds, 0.5, 3),
    ):
        source_bits, target_bits = letter_pair_bits(source_words), letter_pair_bits(target_words)
        source_bits[[len(word) < shortest for word in source_words]] = 0
        for part in blocks(len(sources), _BLOCK_PAIRS):
            left, right = source_bits[sources[part]], target_bits[targets[part]]
            shared, either = np.bitwise_count(left & right), np.bitwise_count(left | right)
            near = part.start + np.flatnonzero(3 * shared > either)
            found = similarity(source_words[sources[near]], target_words[targets[near]])
            alike[near] = np.maximum(alike[near], weight * (2 * found - 1))
    return alike


def _seed_links(
    source: IndexedText, target: IndexedText, seeds: Sequence[WordPair]
) -> sp.csr_array:
    """The links that seeds give to pairs of words. Those of a phrase are spread over its words."""
    links: dict[tuple[int, int], float] = {}
    for source_term, target_term in sorted(set(seeds)):
        source_words, target_words = source.word_ids(source_term), target.word_ids(target_term)
        if source_words and target_words:
            seen = min(
                len(find_places(source, source_words)), len(find_places(target, target_words))
            )
            weight = _SEEDED * (1 + seen) / max(len(source_words), len(target_words))
            for pair in product(source_words, target_words):
                links[pair] = max(links.get(pair, 0), weight)
    sources, targets = np.array(list(links), np.int64).reshape(-1, 2).T
    shape = len(source.words), len(target.words)
    return sp.csr_array((np.array(list(links.values()), np.float32), (sources, targets)), shape)
