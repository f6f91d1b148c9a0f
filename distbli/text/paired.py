"""LSA of parallel text with both sides of a line in one column, which gives one space to both."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from distbli.core.arrays import unit_rows
from distbli.core.errors import InputError
from distbli.text.corpus import EncodedCorpus, paired_lines
from distbli.text.svd import gram_product, truncated_svd
from distbli.text.text_settings import PairedLsaSettings

MIN_SEGMENTS = 200
MIN_TERMS = 20
_HELD_OUT_RANGE = (40, 1000)  # chance matches one line however many there are


@dataclass(frozen=True)
class TermVectors:
    """Words, most frequent first, with one float32 row each."""

    words: list[str]
    vectors: np.ndarray


@dataclass(frozen=True)
class PairedSpace:
    """Both languages' terms as unit vectors of one space."""

    source: TermVectors
    target: TermVectors
    signal: float  # share of held-out lines whose nearest of the other side's is their partner


def paired_lsa(
    source: EncodedCorpus,
    target: EncodedCorpus,
    settings: PairedLsaSettings,
    seed: int = 0,
    max_words: int | None = None,
) -> PairedSpace:
    """Term vectors from the truncated SVD of the sparse segment-by-term matrix.

    A segment is a pair of aligned lines. It counts once however often it occurs, or a corpus's
    formulas would take up the leading dimensions. The signal needs no gold: a tenth of the
    segments, 40 to 1,000, stay out of the SVD, and each of their lines must then pick its
    partner from among them. Lines that do not translate each other score as chance does.

    Swapping the languages swaps the two tables and changes nothing else.
    """
    swapped = source.language > target.language
    corpora = (target, source) if swapped else (source, target)
    counts, words = _segment_counts(corpora, settings.min_count, max_words)
    split = len(words[0])
    weighted = weigh(counts)
    del counts

    rng = np.random.default_rng(seed)
    held_out = np.zeros(weighted.shape[0], bool)
    count = np.clip(len(held_out) // 10, *_HELD_OUT_RANGE)
    held_out[rng.choice(len(held_out), count, replace=False)] = True
    svd = truncated_svd(
        weighted[~held_out],
        # Near full rank nothing is generalised, and every line is only like itself.
        min(settings.dimensions, min(weighted.shape) // 2),
        power_iterations=settings.power_iterations,
        seed=seed,
    )
    signal = _partners_found(weighted[held_out], svd.vectors, split)

    # AᵀA·V/S is V·S, with the held-out segments now counted in.
    vectors = unit_rows(gram_product(weighted, svd.vectors) / svd.values)
    first, second = TermVectors(words[0], vectors[:split]), TermVectors(words[1], vectors[split:])
    return PairedSpace(second, first, signal) if swapped else PairedSpace(first, second, signal)


def weigh(counts: sp.csr_array) -> sp.csr_array:
    """Turn (segments, terms) counts into log(1 + count) × log IDF, over √(the term's norm)."""
    terms = counts.indices
    # The 1 keeps a term of every segment from vanishing.
    idf = np.log((1 + counts.shape[0]) / _column_sums(counts, 1))
    weights = np.log1p(counts.data, dtype=np.float32)
    weights *= idf.astype(np.float32)[terms]
    weights /= (_column_sums(counts, np.square(weights)) ** 0.25).astype(np.float32)[terms]
    return sp.csr_array((weights, terms, counts.indptr), counts.shape)


def _column_sums(matrix: sp.csr_array, values: np.ndarray | int) -> np.ndarray:
    """The column sums that the matrix would have with these values at its non-zeros."""
    return np.bincount(matrix.indices, np.broadcast_to(values, matrix.nnz), matrix.shape[1])


def _segment_counts(
    corpora: tuple[EncodedCorpus, EncodedCorpus], min_count: int, max_words: int | None
) -> tuple[sp.csr_array, list[list[str]]]:
    """Distinct segments × the terms of one language and then the other, with those terms."""
    sides = []
    for corpus, lines in zip(corpora, paired_lines(*corpora), strict=True):
        frequent = min(corpus.count_frequent(min_count), max_words or len(corpus.words))
        sides.append(corpus.line_counts()[lines][:, :frequent])
    usable = np.flatnonzero((np.diff(sides[0].indptr) > 0) & (np.diff(sides[1].indptr) > 0))
    segments = usable[np.sort(np.unique(_row_hashes(sides)[usable], return_index=True)[1])]

    too_small = f"the parallel text of {corpora[0].language} and {corpora[1].language} is too small"
    if len(segments) < MIN_SEGMENTS:
        raise InputError(
            f"{too_small}: {len(segments)} distinct pairs of lines hold words that occur "
            f"{min_count} times or more, and {MIN_SEGMENTS} are needed"
        )
    words = []
    for at, corpus in enumerate(corpora):
        counts = sides[at][segments]
        terms = np.flatnonzero(counts.sum(axis=0))  # some occur only opposite blank lines
        if len(terms) < MIN_TERMS:
            raise InputError(
                f"{too_small}: {corpus.language} has {len(terms)} words that occur "
                f"{min_count} times or more, and {MIN_TERMS} are needed"
            )
        sides[at] = counts[:, terms]
        words.append([corpus.words[term] for term in terms])
    return sp.hstack(sides, format="csr"), words


def _row_hashes(sides: list[sp.csr_array]) -> np.ndarray:
    """64 bits for each row of the sides together: its counts times random keys, wrapping round."""
    keys = np.random.default_rng(0)
    left, right = (side @ keys.integers(-(2**63), 2**63, side.shape[1]) for side in sides)
    return left + right


def _partners_found(segments: sp.csr_array, basis: np.ndarray, split: int) -> float:
    """The share of lines nearest to their own partner, averaged over both directions."""
    left = unit_rows(segments[:, :split] @ basis[:split])
    right = unit_rows(segments[:, split:] @ basis[split:])
    cosines = left @ right.T
    return float(np.mean([cosines.argmax(axis) == np.arange(len(cosines)) for axis in (0, 1)]))
