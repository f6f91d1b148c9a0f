"""Vectors and dictionaries as callers hold them, checked and cleaned as files are."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from distbli.core.errors import InputError
from distbli.core.words import normalise_word
from distbli.formats.locations import Location
from distbli.formats.tables.dictionary_files import read_dictionary
from distbli.formats.vectors import vector_files
from distbli.formats.vectors.vector_names import find_vectors

LOG = logging.getLogger("distbli")


class Vectors(NamedTuple):
    """Words, most frequent first, and a row for each."""

    words: list[str]
    vectors: NDArray[np.float32]


class KeyedVectors(Protocol):
    """The part of gensim's class that is used, so that gensim need not be installed."""

    index_to_key: list[Any]
    vectors: Any


VectorsLike = tuple[Sequence[str] | NDArray[Any], ArrayLike] | KeyedVectors
PairsLike = Location | Mapping[str, str | Iterable[str]] | Iterable[Sequence[str]]


def warn(messages: Iterable[str]) -> None:
    """Log each message as a warning."""
    for message in messages:
        LOG.warning(message)


def read_vectors(
    path: Location,
    *,
    max_words: int = 50_000,
    lowercase: bool = True,
    encoding: str = "utf-8",
    language: str | None = None,
) -> Vectors:
    """The first `max_words` words of a file or URI in any supported format.

    `language` decides their case and picks its rows from a file of several; a name such as `tr.vec`
    tells it too.
    """
    table = vector_files.read_vectors(
        path, max_words=max_words, lowercase=lowercase, encoding=encoding, language=language
    )
    warn(table.warnings)
    return Vectors(table.words, table.vectors)


def read_sample(language: str) -> Vectors:
    """4,000 words of a bundled language: en, es, fr, it or pt."""
    from distbli.pipeline.run_config import SAMPLE

    files = find_vectors(SAMPLE / "vectors")
    if language not in files:
        raise InputError(f"the sample has {', '.join(files)}, but no {language!r}")
    return read_vectors(files[language])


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
    given: PairsLike,
    name: str,
    direction: tuple[str, str],
    lowercase: bool,
    by_language: bool = True,
) -> list[tuple[str, str]]:
    """Distinct normalised pairs. `direction` tells a file's header from its first pair."""
    if isinstance(given, str | os.PathLike):
        read = read_dictionary(given, *direction, lowercase=False)
        warn(read.warnings)
        given = read.pairs
    if isinstance(given, Mapping):
        given = [(word, one) for word, some in given.items() for one in _as_list(some)]
    if not isinstance(given, Iterable):
        raise InputError(f"{name}: needs word pairs, a dict or a file, not {type(given).__name__}")
    pairs, (src, tgt) = {}, direction if by_language else ("", "")
    for number, item in enumerate(given, 1):
        words = _as_list(item)
        if len(words) != 2 or not all(isinstance(word, str) for word in words):
            raise InputError(f"{name}, item {number}: {item!r} is not a pair of words")
        pairs[
            normalise_word(words[0], lowercase, src), normalise_word(words[1], lowercase, tgt)
        ] = 0
    if not pairs:
        raise InputError(f"{name}: has no pairs")
    return list(pairs)


def _as_list(some: Any) -> list[Any]:
    return list(some) if isinstance(some, Iterable) and not isinstance(some, str) else [some]


def as_words(words: str | Iterable[str]) -> list[str]:
    """One word or several, as a list of strings that Arrow accepts."""
    asked = [words] if isinstance(words, str) else list(words)
    for word in asked:
        if not isinstance(word, str):
            raise InputError(f"cannot translate {word!r}, which is not a string")
    # Through UTF-8, for arguments in another encoding: Arrow refuses their stand-ins.
    return [word.encode(errors="replace").decode() for word in asked]


def listed(names: Iterable[str], most: int = 12) -> str:
    """For a message: each name once, and a count of those that do not fit."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - most
    return ", ".join(distinct[:most]) + (f" and {more:,} more" if more > 0 else "")
