"""The distinct pairs of lines of a parallel text, and a bounded choice among them."""

from dataclasses import replace

import numpy as np

from distbli.core.kernels import kernel
from distbli.text.corpus import EncodedCorpus, paired_lines

Lines = tuple[np.ndarray, np.ndarray]  # line numbers of the source, and of their partners


def distinct_lines(source: EncodedCorpus, target: EncodedCorpus) -> Lines:
    """Each pair of lines once, however often it occurs, in an order as good as random."""
    lines = paired_lines(source, target)
    hashes = np.zeros(len(lines[0]), np.uint64)
    for corpus, own in zip((source, target), lines, strict=True):
        _hash_on(hashes, *frozen(corpus.ids, corpus.line_offsets), own)
    first = np.unique(hashes, return_index=True)[1]
    return lines[0][first], lines[1][first]


def covering_lines(
    corpora: tuple[EncodedCorpus, EncodedCorpus],
    lines: Lines,
    frequent: list[int],
    each: int,
    at_least: int,
) -> Lines:
    """Those `lines` that show each side's first `frequent` words `each` times, or all their times.

    The first `at_least` are kept anyway. No text gives more than `each` lines a word beyond them.
    """
    keep = np.arange(len(lines[0])) < at_least
    for corpus, own, count in zip(corpora, lines, frequent, strict=True):
        _cover(keep, *frozen(corpus.ids, corpus.line_offsets), own, np.full(count, each))
    return lines[0][keep], lines[1][keep]


def only_lines(corpus: EncodedCorpus, lines: np.ndarray) -> EncodedCorpus:
    """One document of these lines. The words and their counts stay those of the whole text."""
    starts, ends = corpus.line_offsets[lines], corpus.line_offsets[lines + 1]
    offsets = np.r_[0, np.cumsum(ends - starts)]
    ids = corpus.ids[np.repeat(starts - offsets[:-1], ends - starts) + np.arange(offsets[-1])]
    whole = np.array([0, len(lines)])
    return replace(
        corpus, ids=ids, line_offsets=offsets, document_offsets=whole, document_names=["text"]
    )


def occurrences(corpus: EncodedCorpus, lines: np.ndarray) -> np.ndarray:
    """How often each word occurs in these lines."""
    left = np.full(len(corpus.words), len(corpus.ids))
    _cover(np.empty(len(lines), bool), *frozen(corpus.ids, corpus.line_offsets), lines, left)
    return len(corpus.ids) - left


def frozen(ids: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Read-only views, as workers get them, so that a kernel is compiled for one kind only."""
    views = ids.view(), offsets.view()
    for view in views:
        view.flags.writeable = False
    return views


@kernel()
def _hash_on(hashes: np.ndarray, ids: np.ndarray, offsets: np.ndarray, lines: np.ndarray) -> None:
    for at in range(len(lines)):
        start, end = offsets[lines[at]], offsets[lines[at] + 1]
        mixed = hashes[at] + np.uint64(end - start << 32)
        for token in range(start, end):
            mixed = (mixed ^ np.uint64(ids[token])) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        hashes[at] = mixed


@kernel()
def _cover(
    keep: np.ndarray, ids: np.ndarray, offsets: np.ndarray, lines: np.ndarray, wanted: np.ndarray
) -> None:
    """Count each word's `wanted` down to zero as it occurs, and keep the lines that did so."""
    for at in range(len(lines)):
        for token in range(offsets[lines[at]], offsets[lines[at] + 1]):
            if ids[token] < len(wanted) and wanted[ids[token]] > 0:
                wanted[ids[token]] -= 1
                keep[at] = True
