"""A text as its runs between white space, from which its way of writing words is learned."""

import html
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import regex

from distbli.core.arrays import blocks

Documents = Iterable[tuple[str, Iterable[str]]]  # each one's name and lines

# What Moses writes for the characters that its decoder reserves, and around a split hyphen.
_ESCAPE = regex.compile(r"&(?:apos|quot|amp|lt|gt|bar|bra|ket|nbsp|#\d{2,6}|#x[0-9a-fA-F]{2,5});")
_OLD_ESCAPES = {"&bar;": "|", "&bra;": "[", "&ket;": "]"}
_JOINER = regex.compile(r"(?: |^)@([-,.])@(?: |$)|(?<=\w)@@ ")
_LOOSE_APOSTROPHE = regex.compile(r"(?<=\p{L}) &apos; ?(?=\p{L})")
_BLOCK_CHUNKS = 2**20


def unescaped(line: str) -> str:
    """A line as it was before Moses or BPE: `l&apos; arc @-@ en` is `l' arc-en`."""
    if "@" in line:
        line = _JOINER.sub(lambda found: found[1] or "", line)
    if "&" not in line:
        return line
    line = _LOOSE_APOSTROPHE.sub("'", line)
    return _ESCAPE.sub(lambda found: _OLD_ESCAPES.get(found[0]) or html.unescape(found[0]), line)


def numbering() -> defaultdict[str, int]:
    """A mapping that gives each string the next number when it is first looked up."""
    return defaultdict(count().__next__)


@dataclass(frozen=True)
class Chunks:
    """Documents, with each run between white space as a number."""

    distinct: list[str]
    counts: list[int]
    ids: np.ndarray
    line_offsets: np.ndarray  # into `ids`
    document_offsets: np.ndarray  # into the lines
    document_names: list[str]

    @classmethod
    def read(cls, documents: Documents) -> "Chunks":
        """Read the documents once, keeping four bytes for each chunk."""
        numbers = numbering()
        ids, line_offsets = array("i"), array("q", [0])
        names, document_offsets = [], [0]
        for name, lines in documents:
            for line in lines:
                ids.extend(map(numbers.__getitem__, unescaped(line).split()))
                line_offsets.append(len(ids))
            names.append(name)
            document_offsets.append(len(line_offsets) - 1)
        chunk_ids = np.frombuffer(ids, np.int32)
        return cls(
            distinct=list(numbers),
            counts=np.bincount(chunk_ids, minlength=len(numbers)).tolist(),
            ids=chunk_ids,
            line_offsets=np.array(line_offsets, np.int64),
            document_offsets=np.array(document_offsets, np.int64),
            document_names=names,
        )

    def expand(self, tokens: Iterable[Sequence[str]]) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Replace each distinct chunk by its tokens.

        Returns the distinct tokens, the whole text as their numbers, and its lines' offsets.
        """
        numbers = numbering()
        packed = [array("i", map(numbers.__getitem__, parts)).tobytes() for parts in tokens]
        ids = array("i")
        for block in blocks(len(self.ids), _BLOCK_CHUNKS):
            ids.frombytes(b"".join(map(packed.__getitem__, self.ids[block].tolist())))
        sizes = np.array([len(parts) // ids.itemsize for parts in packed], np.int64)
        ends = np.zeros(len(self.ids) + 1, np.int64)
        np.cumsum(sizes[self.ids], out=ends[1:])
        return list(numbers), np.frombuffer(ids, np.int32), ends[self.line_offsets]
