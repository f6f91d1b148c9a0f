"""Word vectors in every supported format, as one clean table with the most frequent word first."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from distbli.core.errors import InputError
from distbli.core.words import normalise_word
from distbli.formats import array_files, fasttext, locations, spacy_model, streams, word2vec
from distbli.formats.frequencies import read_frequencies
from distbli.formats.locations import Location
from distbli.formats.selection import RankedSelection, Selection, WordSelection, add_rows

# In order of preference, for a language that is present in several formats.
_EXTENSIONS = ("vec", "parquet", "npy", "bin", "emb", "w2v", "txt", "zip")
_PUBLISHED_NAME = re.compile(r"cc\.([^.]+)\.\d+|wiki\.(?:multi\.)?([^.]+)(?:\.align)?")
_SPACY_NAME = re.compile(r"([a-z]{2,3})_(?:core|ent|dep|vectors)_.+")
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class VectorTable:
    """Distinct words, and a float32 row for each that is finite and not zero."""

    words: list[str]
    vectors: np.ndarray
    warnings: tuple[str, ...] = ()
    spellings: Sequence[str] = ()  # of the words that have capitals in the file


def read_vectors(
    loc: Location,
    *,
    max_words: int,
    lowercase: bool = True,
    encoding: str = "utf-8",
    frequencies: Location | None = None,
) -> VectorTable:
    """The first `max_words` usable words of `loc`, or the top ones of the list `frequencies`."""
    name = locations.public(loc)
    warnings: tuple[str, ...] = ()
    if frequencies is None:
        selection = Selection(name, max_words, lowercase)
    else:
        ranking, warnings = read_frequencies(frequencies, encoding)
        selection = RankedSelection(name, max_words, lowercase, ranking)
    _read(loc, selection, encoding)
    table = selection.finish()
    return VectorTable(*table, (*warnings, *selection.notes.messages()), selection.spellings())


def read_capitals(loc: Location, max_words: int, encoding: str) -> list[str]:
    """The `spellings` that `read_vectors` would find, without its time for the vectors."""
    _read(loc, selection := WordSelection(locations.public(loc), max_words, True), encoding)
    return selection.spellings()


def clean_table(
    words: Sequence[str], vectors: ArrayLike, *, name: str, max_words: int, lowercase: bool = True
) -> VectorTable:
    """A copy of a table in memory, cleaned as a file's would be. `name` stands in messages."""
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
    selection = Selection(name, max_words, lowercase)
    selection.begin(matrix.shape[1], len(matrix))
    add_rows(selection, [str(word) for word in words], matrix)
    return VectorTable(*selection.finish(), selection.notes.messages())


def lookup_vectors(
    loc: Location, words: Iterable[str], *, lowercase: bool = True, encoding: str = "utf-8"
) -> dict[str, np.ndarray]:
    """The vectors of `words`, keyed as given, from anywhere in the file; the rest are left out.

    A fastText `.bin` or a floret model also composes words that it has never seen.
    """
    keys = {word: normalise_word(word, lowercase) for word in words if word}
    if not keys:
        return {}
    wanted = dict.fromkeys(keys.values())
    selection = Selection(locations.public(loc), len(wanted), lowercase, only=wanted)
    _read(loc, selection, encoding, compose_unseen=True)
    found = dict(zip(*selection.table(), strict=True))
    return {word: found[key] for word, key in keys.items() if key in found}


def _read(loc: Location, selection: Selection, encoding: str, compose_unseen: bool = False) -> None:
    """Choose the reader by content, since `.bin` and `.txt` each stand for several layouts."""
    if locations.is_folder(loc):
        spacy_model.read_spacy(loc, selection)
        return
    with streams.open_bytes(loc) as stream:
        head = stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]
        if head.startswith(b"PAR1\x15"):
            array_files.read_parquet(loc, selection)
        elif head.startswith(b"\x93NUMPY"):
            array_files.read_npy(stream, loc, selection, encoding)
        elif _PICKLE.match(head) and not fasttext.looks_like_model(head):
            raise InputError(
                f"{selection.name}: is a pickle, which is never loaded; in gensim, write it out "
                "with save_word2vec_format"
            )
        elif fasttext.looks_like_model(head):
            fasttext.read_model(stream, selection, encoding, compose_unseen)
        elif word2vec.looks_binary(head, ".bin" in locations.base_name(loc).lower()):
            word2vec.read_binary(stream, selection, encoding)
        else:
            word2vec.read_text(stream, selection, encoding)


def find_vectors(folder: Location) -> dict[str, str]:
    """The location of each language's vectors in `folder`, by language name in sorted order."""
    candidates = defaultdict(list)
    for name, entry in locations.list_folder(folder).items():
        loc = locations.join(folder, name)
        if entry.is_file:
            unpacked, packing = streams.split_packing(name)
            stem, _, extension = unpacked.rpartition(".")
            if packing == ".zip" and (not stem or extension.lower() not in _EXTENSIONS):
                stem, extension = unpacked, "zip"
            extension = extension.lower()
            if extension not in _EXTENSIONS or (extension == "txt" and not _holds_vectors(loc)):
                continue
            published = _PUBLISHED_NAME.fullmatch(stem)
            language = (
                (published[1] or published[2]) if published else stem.removesuffix(".vectors")
            )
            candidates[language].append((bool(published), _EXTENSIONS.index(extension), stem, name))
        elif locations.is_folder(loc) and spacy_model.find_vocab(loc):
            package = _SPACY_NAME.fullmatch(name)
            language = package[1] if package else name
            candidates[language].append((bool(package), len(_EXTENSIONS), name, name))
    found = {}
    for language in sorted(filter(None, candidates)):
        best, *others = sorted(candidates[language])
        if best[0] and (rivals := [other[3] for other in others if other[2] != best[2]]):
            raise InputError(
                f"{locations.public(folder)}: both {best[3]} and {rivals[0]} are vectors for "
                f"{language}; move one away, or name each language's file in the config"
            )
        found[language] = locations.join(folder, best[3])
    return found


def _holds_vectors(loc: str) -> bool:
    """Tell GloVe's `.txt` from a README, a word list or a dictionary in the same folder."""
    try:
        with streams.open_bytes(loc) as stream:
            return word2vec.looks_like_text(stream.peek(_HEAD_BYTES)[:_HEAD_BYTES])
    except InputError:
        return True  # Reading it will fail its own pairs, with the cause.
