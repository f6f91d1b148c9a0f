"""Vectors for words beyond the aligned vocabulary, from the table or model that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from distbli.api.tables import VectorsLike, unpack_vectors
from distbli.core.errors import InputError
from distbli.core.language import Language
from distbli.core.words import normalise_word
from distbli.formats import locations, streams
from distbli.formats.vectors import fasttext
from distbli.formats.vectors.vector_files import lookup_vectors

# A typing error makes a search read the whole file, which for a published .vec takes minutes.
_SEARCHED_BYTES = 128 << 20
_PROBES = 5
_SAME_COSINE = 0.99  # a .vec is a rounded copy of its .bin


class Finder(Protocol):
    """A place to look up vectors."""

    @property
    def name(self) -> str:
        """What messages call it."""

    def find(self, words: Sequence[str]) -> dict[str, np.ndarray]:
        """The vectors of those of the normalised `words` that it has or can compose."""


@dataclass(frozen=True)
class FileFinder:
    """Looks words up in a vector file. Without `any_size`, a slow search is refused."""

    file: locations.Location
    lowercase: bool
    encoding: str = "utf-8"
    any_size: bool = True
    language: str | None = ""  # as for `lookup_vectors`

    @property
    def name(self) -> str:
        return locations.public(self.file)

    def find(self, words: Sequence[str]) -> dict[str, np.ndarray]:
        if not (self.any_size or self._is_quick()):
            raise InputError(
                f"{self.name} is large, and is searched only when named as the vectors"
            )
        return _search(self, locations.stamp(self.file), tuple(words))

    def _is_quick(self) -> bool:
        if locations.is_folder(self.file):
            return True
        with locations.open_file(self.file) as file:
            if file.size() <= _SEARCHED_BYTES:
                return True
        with streams.open_bytes(self.file) as stream:
            return fasttext.looks_like_model(stream.peek(1024))


@lru_cache(2)  # a term sheet asks for the same terms, and then their words, for every language
def _search(finder: FileFinder, stamp: str, words: tuple[str, ...]) -> dict[str, np.ndarray]:
    return lookup_vectors(
        finder.file,
        words,
        lowercase=finder.lowercase,
        encoding=finder.encoding,
        language=finder.language,
    )


@dataclass(frozen=True)
class TableFinder:
    """Looks words up in a table in memory."""

    table: VectorsLike
    lowercase: bool
    language: str = ""
    name: str = "the given table"

    def find(self, words: Sequence[str]) -> dict[str, np.ndarray]:
        listed, matrix = unpack_vectors(self.table, self.name)
        wanted = set(words)
        rows: dict[str, int] = {}
        for row, word in enumerate(listed):
            if (key := normalise_word(str(word), self.lowercase, self.language)) in wanted:
                rows.setdefault(key, row)
        found = dict(zip(rows, np.asarray(matrix)[list(rows.values())], strict=True))
        model: Any = getattr(self.table, "wv", self.table)
        if getattr(model, "bucket", 0):  # gensim's fastText vectors
            found = {word: model[word] for word in words} | found
        return found


def find_unseen(finder: Finder, words: Sequence[str], known: Language) -> dict[str, np.ndarray]:
    """The vectors of those `words` that the finder has.

    Some `known` words are looked up too, as vectors trained anew would give confident nonsense.
    """
    probes = known.words[:: -(-len(known.words) // _PROBES)]
    found = {
        word: vector
        for word, given in finder.find([*probes, *words]).items()
        if 0 < np.linalg.norm(vector := np.asarray(given, np.float32)) < np.inf
    }

    def is_same(word: str) -> bool:
        own, other = known.vectors[known.rows[word]], found.get(word)
        if other is None or other.shape != own.shape:
            return False
        return bool(own @ other > _SAME_COSINE * np.linalg.norm(own) * np.linalg.norm(other))

    # Not all: of a word's spellings, a frequency list may have chosen another than the first.
    if 2 * sum(map(is_same, probes)) < len(probes):
        raise InputError(f"{finder.name} does not hold the vectors that were aligned")
    return {word: found[word] for word in words if word in found}
