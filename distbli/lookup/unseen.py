"""Vectors for words beyond the aligned vocabulary, from the table or model that it came from."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from distbli.core.errors import InputError
from distbli.core.language import Language
from distbli.core.messages import LOG, counted
from distbli.core.words import normalise_word
from distbli.formats import locations
from distbli.formats.locations import Location
from distbli.formats.vectors.vector_files import lookup_vectors
from distbli.lookup.given import MoreVectors, VectorsLike, unpack_vectors

_SLOW_BYTES = 128 << 20  # a search of a larger file is announced
_PROBES = 5
_SAME_COSINE = 0.99  # a .vec is a rounded copy of its .bin


@dataclass(frozen=True)
class WholeTable:
    """All the vectors of a language, in a file or in memory, and how its words are read."""

    vectors: MoreVectors  # None where the run has no file of them
    language: str
    lowercase: bool
    encoding: str = "utf-8"

    def find(self, words: Sequence[str], aligned: Language) -> dict[str, np.ndarray]:
        """The vectors of those of the normalised `words` that it has or can compose.

        Some `aligned` words are sought too, as vectors trained anew would give confident nonsense.
        """
        if self.vectors is None:
            return {}
        probes = aligned.words[:: len(aligned.words) // _PROBES + 1]
        if isinstance(self.vectors, str | os.PathLike):
            name, found = locations.public(self.vectors), self._in_file(self.vectors, words, probes)
        else:
            name, found = "the given table", self._in_memory(self.vectors, [*probes, *words])
        found = {
            word: np.asarray(vector, np.float32)
            for word, vector in found.items()
            if 0 < np.linalg.norm(vector) < np.inf
        }
        same = [
            word
            for word in probes
            if word in found and _is_same(found[word], aligned.vectors[aligned.rows[word]])
        ]
        # Not all: of a word's spellings, a frequency list may have chosen another than the first.
        if 2 * len(same) < len(probes):
            raise InputError(f"{name} does not hold the vectors that were aligned")
        return {word: found[word] for word in words if word in found}

    def _in_file(
        self, file: Location, words: Sequence[str], probes: Sequence[str]
    ) -> dict[str, np.ndarray]:
        sought, found = _earlier_searches(self, locations.change_mark(file))
        if new := [word for word in (*probes, *words) if word not in sought]:
            if locations.is_file(file) and locations.size(file) > _SLOW_BYTES:
                LOG.warning(f"searching {locations.public(file)} for {counted(len(words), 'word')}")
            found |= lookup_vectors(
                file, new, lowercase=self.lowercase, encoding=self.encoding, language=self.language
            )
            sought.update(new)
        return found

    def _in_memory(self, table: VectorsLike, words: Sequence[str]) -> dict[str, np.ndarray]:
        table_words, matrix = unpack_vectors(table, "the given table")
        wanted = set(words)
        rows: dict[str, int] = {}
        for row, word in enumerate(table_words):
            if (key := normalise_word(str(word), self.lowercase, self.language)) in wanted:
                rows.setdefault(key, row)
        found = dict(zip(rows, np.asarray(matrix)[list(rows.values())], strict=True))
        model: Any = getattr(table, "wv", table)
        if getattr(model, "bucket", 0):  # gensim's fastText vectors compose any word
            found = {word: model[word] for word in words} | found
        return found


@lru_cache(1)
def _earlier_searches(table: WholeTable, stamp: str) -> tuple[set[str], dict[str, np.ndarray]]:
    """The words sought in a file so far, and those found. A sheet asks again for each language."""
    return set(), {}


def _is_same(first: np.ndarray, second: np.ndarray) -> bool:
    if first.shape != second.shape:
        return False
    return bool(first @ second > _SAME_COSINE * np.linalg.norm(first) * np.linalg.norm(second))
