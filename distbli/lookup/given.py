"""Terms, word pairs and vectors as callers hold them, checked and cleaned as files are."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.messages import warn
from distbli.core.words import normalise_word
from distbli.formats.locations import Location
from distbli.formats.tables.dictionary_files import read_dictionary


class Vectors(NamedTuple):
    """Words, most frequent first, and a row for each."""

    words: list[str]
    vectors: NDArray[np.float32]


class KeyedVectors(Protocol):
    """The part of gensim's class that is used, so that gensim need not be installed."""

    index_to_key: list[Any]
    vectors: Any


VectorsLike = tuple[Sequence[str] | NDArray[Any], ArrayLike] | KeyedVectors
MoreVectors = Location | VectorsLike | None  # where to seek words beyond the vocabulary
PairsLike = Location | Mapping[str, str | Iterable[str]] | Iterable[Sequence[str]]


def unpack_vectors(given: VectorsLike, name: str) -> tuple[list[str], Any]:
    """The caller's words and matrix; the matrix is not copied."""
    table: Any = getattr(given, "wv", given)  # a whole gensim model
    if hasattr(table, "index_to_key"):
        return list(table.index_to_key), table.vectors
    if isinstance(table, str | os.PathLike):
        raise InputError(f"{name}: is a path; load it with distbli.read_vectors first")
    if not isinstance(table, tuple | list) or len(table) != 2:
        raise InputError(
            f"{name}: needs (words, matrix) or gensim KeyedVectors, not {type(table).__name__}"
        )
    words, matrix = table
    if getattr(words, "ndim", 1) == 2:
        raise InputError(f"{name}: the words come first and the matrix second")
    if isinstance(words, str | bytes | set | frozenset) or not isinstance(words, Iterable):
        raise InputError(f"{name}: the words must be a list, not {type(words).__name__}")
    return list(words), matrix


def word_pairs(
    given: PairsLike, name: str, direction: Direction, lowercase: bool
) -> list[tuple[str, str]]:
    """Distinct normalised pairs, from a file, a list of pairs or `{"chat": ["cat", "chat"]}`."""
    src, tgt = direction
    if isinstance(given, str | os.PathLike):
        read = read_dictionary(given, src, tgt, lowercase=False)
        warn(read.warnings)
        given = read.pairs
    if isinstance(given, Mapping):
        given = [(source, target) for source in given for target in _as_list(given[source])]
    if not isinstance(given, Iterable):
        raise InputError(f"{name}: needs word pairs, a dict or a file, not {type(given).__name__}")
    pairs = []
    for number, item in enumerate(given, 1):
        words = _as_list(item)
        if len(words) != 2 or not all(isinstance(word, str) for word in words):
            raise InputError(f"{name}, item {number}: {item!r} is not a pair of words")
        source, target = words
        pairs.append(
            (normalise_word(source, lowercase, src), normalise_word(target, lowercase, tgt))
        )
    if not pairs:
        raise InputError(f"{name}: has no pairs")
    return list(dict.fromkeys(pairs))


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def as_terms(terms: str | Iterable[str]) -> list[str]:
    """One term or several, as a list of strings that Arrow accepts."""
    asked = _as_list(terms)
    for term in asked:
        if not isinstance(term, str):
            raise InputError(f"cannot translate {term!r}, which is not a string")
    # Through UTF-8, for arguments in another encoding: Arrow refuses their stand-ins.
    return [term.encode(errors="replace").decode() for term in asked]
