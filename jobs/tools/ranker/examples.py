"""Words with their candidates, the evidence on those, and which of them a dictionary lists."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from distbli.formats.tables.dictionary_files import read_dictionary
from distbli.rank.shortlists import ranked_shortlist
from distbli.rank.sources.in_space import evidence_on
from distbli.rank.space import Queries, Space

Gold = dict[str, set[str]]
_SWAPPED_MARKS = str.maketrans(",.", ".,")


@dataclass(frozen=True)
class Examples:
    """Each array is (words, places), or broadcasts to that."""

    words: Sequence[str]
    columns: dict[str, np.ndarray]
    rivals: np.ndarray
    right: np.ndarray
    copies: np.ndarray  # the word itself, unless it has no letter
    loans: np.ndarray  # a copy that is not listed, but likely right
    is_complete: bool  # whether the gold lists enough to say how often a candidate is right


@cache
def read_gold(file: Path, src: str, tgt: str) -> Gold:
    """Each word's translations; none if there is no such file."""
    gold = defaultdict(set)
    for word, translation in read_dictionary(file, src, tgt).pairs if file.exists() else ():
        gold[word].add(translation)
    return dict(gold)


def joined_gold(folder: Path, src: str, tgt: str, via: str) -> Gold:
    """Gold for two languages that each have files to and from a third.

    It misses too many forms to fit a confidence, and serves for the order only.
    """
    first, onward, back = (
        read_gold(folder / f"{a}-{b}.tsv.gz", a, b) for a, b in ((src, via), (via, tgt), (tgt, via))
    )
    reached = defaultdict(set, {word: set(targets) for word, targets in onward.items()})
    for target, middles in back.items():
        for middle in middles:
            reached[middle].add(target)
    return {
        word: set().union(*(reached[middle] for middle in middles))
        for word, middles in first.items()
        if middles & onward.keys()
    }


def letterless_gold(words: Iterable[str]) -> Gold:
    """No dictionary lists numerals and punctuation. The rule is that they stay as they are."""
    bare = (word for word in words if not any(map(str.isalpha, word)))
    return {word: {word, word.translate(_SWAPPED_MARKS)} for word in bare}


def some_of(words: Iterable[str], count: int | None, salt: str) -> list[str]:
    """A fixed, arbitrary choice of the words, or all."""
    return sorted(words, key=lambda word: zlib.crc32((word + salt).encode()))[:count]


def examine(
    space: Space, queries: Queries, gold: Gold, names: Sequence[str], is_complete: bool = True
) -> Examples:
    """The queries' candidates as the ranker gets them, with these columns and their labels."""
    best = ranked_shortlist(space, queries, 1).rows
    evidence, rows = evidence_on(space, queries, best, "symmetric"), space.target.language.rows
    right, loans = np.zeros((2, *evidence.rows.shape), bool)
    for at, word in enumerate(queries.words):
        listed = [rows[one] for one in gold[word] if one in rows]
        right[at] = (evidence.rows[at, :, None] == listed).any(axis=1)
        # Copies are dropped wherever anything else is listed, so that "london" is only "londoner".
        # One was likely right if it is commoner than all that is listed, and among the nearest.
        if word in rows and word not in gold[word]:
            only_derived = all(one.startswith(word) for one in gold[word])
            is_likely = rows[word] < min(listed) if listed else only_derived
            loans[at, :3] = is_likely & (evidence.rows[at, :3] == rows[word])
    columns = {name: np.asarray(evidence[name], np.float32) for name in names}
    copies = evidence["same"].astype(bool) & ~evidence["letterless"].astype(bool)
    return Examples(
        queries.words, columns, evidence.rivals, right & evidence.rivals, copies, loans, is_complete
    )
