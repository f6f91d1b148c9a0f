"""Word vectors in every supported format, as one clean table with the most frequent word first."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from distbli.core.errors import InputError
from distbli.formats import locations, streams
from distbli.formats.lines import check_encoding
from distbli.formats.locations import Location
from distbli.formats.notes import shown
from distbli.formats.vectors import array_files, fasttext, spacy_model, word2vec
from distbli.formats.vectors.frequencies import read_frequency_list
from distbli.formats.vectors.selection import (
    HeadSelection,
    RankedSelection,
    Selection,
    Spelling,
    add_rows,
)
from distbli.formats.vectors.vector_names import language_of_file, member_for
from distbli.formats.vectors.word_marks import PROBED_WORDS, find_labels, find_marks

_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_HEAD_BYTES = 1 << 16
_SHOWN_WORDS = 6


@dataclass(frozen=True)
class VectorTable:
    """Distinct words, and a float32 row for each that is finite and not zero."""

    words: list[str]
    vectors: np.ndarray
    warnings: tuple[str, ...] = ()
    spellings: Sequence[str] = ()  # of the words that have capitals in the file


@dataclass(frozen=True)
class VectorHead:
    """What the first rows of a vector file show."""

    layout: str  # for a message
    words: list[str]  # without marks
    rows: int = 0  # that the file says it has; 0 where it does not say


def read_vectors(
    loc: Location,
    *,
    max_words: int,
    lowercase: bool = True,
    encoding: str = "utf-8",
    frequencies: Location | None = None,
    language: str | None = None,
) -> VectorTable:
    """The first `max_words` usable words of `loc`, or the top ones of the list `frequencies`.

    `language` decides their case, and the rows to take of several languages'. Unless it is given,
    the file's name may tell it.
    """
    name = locations.public(loc)
    language = language_of_file(loc) if language is None else language
    spelling = _spelling(loc, lowercase, encoding, language)
    warnings: tuple[str, ...] = ()
    if frequencies is None:
        selection = Selection(name, max_words, spelling)
    else:
        listed = read_frequency_list(frequencies, encoding)
        ranking, warnings = listed.words, listed.warnings
        if labels := spelling.marks and find_labels(ranking, language):
            ranking = list(filter(None, map(labels.plain, ranking)))
        selection = RankedSelection(name, max_words, spelling, ranking)
    _read(loc, selection, encoding, language)
    words, vectors = selection.finish()
    return VectorTable(words, vectors, warnings + selection.notes.messages(), selection.spellings())


def read_head(loc: Location, encoding: str, language: str, rows: int) -> VectorHead:
    """The layout and the words of the first `rows`, of which a few vectors are tried too."""
    if locations.is_folder(loc):
        spacy_model.require_vocab(loc)  # its words take seconds to load, and have no marks
        return VectorHead("a spaCy model", [])
    selection = HeadSelection(locations.public(loc), rows, parse=True)
    parts = [_read(loc, selection, encoding, language)]
    if selection.claimed_rows:
        parts.append(f"{selection.claimed_rows:,} rows")
    parts.append(f"{selection.dimensions} dimensions")
    if selection.extra_column:
        parts.append(f"without {selection.extra_column}")
    layout, words = ", ".join(parts), list(selection.words)
    if marks := find_marks(words, language):
        layout, words = f"{layout}; {marks.description}", list(map(marks.plain, words))
    if first := " ".join(islice(filter(None, words), _SHOWN_WORDS)):
        layout += f", starting {shown(first)}"
    return VectorHead(layout, words, rows=selection.claimed_rows)


def _spelling(loc: Location, lowercase: bool, encoding: str, language: str) -> Spelling:
    head = HeadSelection(locations.public(loc), PROBED_WORDS, parse=False)
    if not locations.is_folder(loc):
        with suppress(InputError):  # which the reading itself meets, unless it stops before
            _read(loc, head, encoding, language)
    return Spelling(lowercase, language, find_marks(list(head.words), language))


def clean_table(
    words: Sequence[str], vectors: ArrayLike, *, name: str, max_words: int, lowercase: bool = True
) -> VectorTable:
    """A copy of a table in memory, cleaned as a file's would be. `name` is its language."""
    try:
        matrix = np.asarray(vectors)
    except ValueError:
        raise InputError(f"{name}: the vectors differ in length") from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiu":
        raise InputError(f"{name}: needs a matrix of numbers, not {matrix.dtype} {matrix.shape}")
    if len(words) != len(matrix):
        raise InputError(f"{name}: {len(words):,} words for {len(matrix):,} vectors")
    for row, word in enumerate(words, 1):
        if not isinstance(word, str):
            raise InputError(f"{name}, row {row}: the word {word!r} is not a string")
    selection = Selection(name, max_words, Spelling(lowercase, name))
    selection.begin(matrix.shape[1], len(matrix))
    add_rows(selection, [str(word) for word in words], matrix)
    kept_words, kept_vectors = selection.finish()
    return VectorTable(kept_words, kept_vectors, selection.notes.messages())


def lookup_vectors(
    loc: Location,
    words: Iterable[str],
    *,
    lowercase: bool = True,
    encoding: str = "utf-8",
    language: str = "",
) -> dict[str, np.ndarray]:
    """The vectors of `words`, keyed as given, from anywhere in the file; the rest are left out.

    A fastText `.bin` or a floret model also composes words that it has never seen.
    """
    spelling = _spelling(loc, lowercase, encoding, language)
    keys = {word: spelling.key(word) for word in words if word}
    if not keys:
        return {}
    wanted = dict.fromkeys(keys.values())
    selection = Selection(locations.public(loc), len(wanted), spelling, only=wanted)
    _read(loc, selection, encoding, language, compose_unseen=True)
    found = dict(zip(*selection.table(), strict=True))
    return {word: found[key] for word, key in keys.items() if key in found}


def _read(
    loc: Location, selection: Selection, encoding: str, language: str, compose_unseen: bool = False
) -> str:
    """Choose the reader by content, since `.bin` and `.txt` each stand for several layouts.

    Returns the layout's name.
    """
    if locations.is_folder(loc):
        spacy_model.read_spacy(loc, selection)
        return "a spaCy model"
    check_encoding(encoding)
    member = member_for(loc, language)
    where = f" in {member}" if member else ""
    with streams.open_bytes(loc, member) as stream:
        head = stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]
        if head.startswith(b"PAR1\x15"):
            array_files.read_parquet(loc, selection)
            return "Parquet"
        if head.startswith(b"\x93NUMPY"):
            array_files.read_npy(stream, loc, selection, encoding)
            return "a NumPy array"
        if fasttext.looks_like_model(head):
            fasttext.read_model(stream, selection, encoding, compose_unseen)
            return f"a fastText model{where}"
        if _PICKLE.match(head):
            raise InputError(
                f"{selection.name}: is a pickle, which is never loaded; in gensim, write it out "
                "with save_word2vec_format"
            )
        if word2vec.looks_binary(head, ".bin" in (member or locations.base_name(loc)).lower()):
            word2vec.read_binary(stream, selection, encoding)
            return f"word2vec binary{where}"
        word2vec.read_text(stream, selection, encoding)
        return f"word2vec text{where}"
