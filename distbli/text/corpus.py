"""A tokenised text as arrays, and the pairing of two such texts."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from distbli.core.errors import InputError


@dataclass(frozen=True)
class EncodedCorpus:
    """One language's text.

    Line i is `ids[line_offsets[i]:line_offsets[i + 1]]`, and document j holds the lines from
    `document_offsets[j]` up to `document_offsets[j + 1]`. A blank line is a line of no tokens.
    """

    language: str
    words: list[str]  # most frequent first, ties in code point order
    counts: np.ndarray  # int64, one for each word
    ids: np.ndarray  # int32, one for each token
    line_offsets: np.ndarray  # int64, lines + 1
    document_offsets: np.ndarray  # int64, documents + 1
    document_names: list[str]

    def count_frequent(self, min_count: int) -> int:
        """The number of words seen `min_count` times or more, which are the first ones."""
        return int(np.count_nonzero(self.counts >= min_count))

    def line_counts(self) -> sp.csr_array:
        """How often each word occurs in each line, as a sparse (lines, words) matrix."""
        return self._counts_between(self.line_offsets)

    def document_counts(self) -> sp.csr_array:
        """How often each word occurs in each document, as a sparse (documents, words) matrix."""
        return self._counts_between(self.line_offsets[self.document_offsets])

    def _counts_between(self, offsets: np.ndarray) -> sp.csr_array:
        # Copies, because summing works in place and shared arrays are read-only.
        index_type = sp.get_index_dtype(maxval=len(self.ids))
        ones = np.ones(len(self.ids), np.int32)
        packed = ones, self.ids.astype(index_type), offsets.astype(index_type)
        counts = sp.csr_array(packed, shape=(len(offsets) - 1, len(self.words)))
        counts.sum_duplicates()
        return counts


def in_frequency_order(
    words: list[str], ids: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The words of a text in a corpus's order, their counts, and the new id of each old one."""
    counts = np.zeros(len(words), np.int64)
    np.add.at(counts, ids, 1)  # bincount would first copy the ids at twice their width
    by_spelling = np.array(sorted(range(len(words)), key=words.__getitem__))
    order = by_spelling[np.argsort(-counts[by_spelling], kind="stable")]
    return [words[at] for at in order], counts[order], np.argsort(order).astype(np.int32)


def read_only(array: np.ndarray) -> np.ndarray:
    """A view such as workers get, so that a kernel is compiled for one kind of array only."""
    view = array.view()
    view.flags.writeable = False
    return view


def paired_documents(source: EncodedCorpus, target: EncodedCorpus) -> list[tuple[int, int]]:
    """The source's and the target's position of each document name, in name order."""
    for has, lacks in ((source, target), (target, source)):
        if alone := set(has.document_names) - set(lacks.document_names):
            name = min(alone)
            raise InputError(f"{has.language}/{name} has no partner {lacks.language}/{name}")
    target_at = {name: at for at, name in enumerate(target.document_names)}
    source_at = {name: at for at, name in enumerate(source.document_names)}
    return [(source_at[name], target_at[name]) for name in sorted(source_at)]


def paired_lines(source: EncodedCorpus, target: EncodedCorpus) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the lines that translate each other, where neither is blank.

    Partners may differ in the blank lines at their end, and in no other count of lines.
    """
    source_filled, target_filled = (np.diff(side.line_offsets) > 0 for side in (source, target))
    source_lines, target_lines = [], []
    for source_at, target_at in paired_documents(source, target):
        source_start, source_end = source.document_offsets[source_at : source_at + 2]
        target_start, target_end = target.document_offsets[target_at : target_at + 2]
        left, right = source_filled[source_start:source_end], target_filled[target_start:target_end]
        shared = min(len(left), len(right))
        if left[shared:].any() or right[shared:].any():
            name = source.document_names[source_at]
            raise InputError(
                f"{source.language}/{name} has {len(left)} lines "
                f"but {target.language}/{name} has {len(right)}"
            )
        both = np.flatnonzero(left[:shared] & right[:shared])
        source_lines.append(source_start + both)
        target_lines.append(target_start + both)
    return np.concatenate(source_lines), np.concatenate(target_lines)
