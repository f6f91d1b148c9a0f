"""fastText's `.bin` models, read in one pass that holds only the rows asked for.

A published model is 7 GB, and libraries load all of it. A word's vector is the mean of its own row
and the rows of its character n-grams, which are found by hashing.
"""

import io
import struct
from dataclasses import dataclass

import numpy as np

from distbli.core.errors import InputError
from distbli.formats import limits, streams
from distbli.formats.vectors.selection import HeadSelection, Selection, add_rows

_MAGIC = struct.pack("<i", 793712314)
_SETTINGS = struct.Struct("<12id")
_SUPERVISED = 3
_MAX_NGRAM = 32
_MAX_SUBWORDS = 200_000_000
_BLOCK_BYTES = 4 << 20


@dataclass(frozen=True)
class _Model:
    words: list[bytes]
    dimensions: int
    buckets: int
    shortest: int
    longest: int


def looks_like_model(head: bytes) -> bool:
    """Whether a file's first bytes are a fastText model's. Before 2017 it had no magic number."""
    if head.startswith(_MAGIC):
        return True
    if len(head) < _SETTINGS.size:
        return False
    settings = _SETTINGS.unpack_from(head)
    dimensions, loss, model = settings[0], settings[6], settings[7]
    return 0 < dimensions <= limits.MAX_DIMENSIONS and 0 < loss <= 4 and 0 < model <= _SUPERVISED


def read_model(
    stream: io.BufferedReader, selection: Selection, encoding: str, compose_unseen: bool
) -> None:
    """Feed `selection` a model's words; with `compose_unseen`, also named words that it lacks."""
    cursor = streams.Cursor(stream, selection.name)
    model = _read_vocabulary(cursor, selection)
    chosen = selection.choose(word.decode(encoding, "replace") for word in model.words)
    if isinstance(selection, HeadSelection):
        return
    rows, words = list(chosen), list(chosen.values())
    spellings = [model.words[row] for row in rows]
    if compose_unseen and model.buckets:
        # They come last, so the selection takes them only where the model has no such word.
        words += selection.named_words
        spellings += [word.encode(encoding, "replace") for word in selection.named_words]
    owners, parts = _subwords(spellings, model, selection.name)
    owners = np.concatenate([np.arange(len(rows)), owners])
    parts = np.concatenate([np.array(rows, np.int64), len(model.words) + parts])
    add_rows(selection, words, _mean_rows(cursor, model, owners, parts, len(words)))


def _read_vocabulary(cursor: streams.Cursor, selection: Selection) -> _Model:
    def fields(layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, cursor.take(struct.calcsize(layout), "the model's header"))

    name, start = selection.name, cursor.take(4, "the model's header")
    version = fields("<i")[0] if start == _MAGIC else 0
    if version > 12:
        raise InputError(f"{name}: fastText format {version} is newer than 12; use the .vec file")
    (dimensions,) = fields("<i") if start == _MAGIC else struct.unpack("<i", start)
    *_, kind, buckets, shortest, longest, _, _ = fields("<11id")
    entries, n_words, _, _ = fields("<3iq")
    pruned = fields("<q")[0] if start == _MAGIC else -1
    selection.begin(dimensions, entries)
    if not 0 <= n_words <= entries or buckets < 0 or longest > _MAX_NGRAM:
        raise InputError(f"{name}: the fastText header is damaged")
    words: list[bytes] = []
    for _ in range(entries):
        if isinstance(selection, HeadSelection) and len(words) == selection.room():
            return _Model(words, dimensions, buckets, shortest, longest)
        words.append(cursor.until(b"\0", "the vocabulary"))
        cursor.take(9, "the vocabulary")  # count and type
    if pruned >= 0 or (start == _MAGIC and fields("<b")[0]):
        raise InputError(f"{name}: is a quantised fastText model; use the full .bin or the .vec")
    if fields("<2q") != (n_words + buckets, dimensions):
        raise InputError(f"{name}: the fastText matrix does not match its vocabulary")
    if not buckets or (version == 11 and kind == _SUPERVISED):
        longest = 0
    return _Model(words[:n_words], dimensions, buckets, shortest, longest)


def _subwords(words: list[bytes], model: _Model, name: str) -> tuple[np.ndarray, np.ndarray]:
    """For each character n-gram of `<word>`: the word's index and the n-gram's bucket."""
    marked = [b"" if word == b"</s>" else b"<" + word + b">" for word in words]
    text = np.frombuffer(b"".join(marked), np.int8)
    if len(text) * model.longest > _MAX_SUBWORDS:
        raise InputError(f"{name}: over the limit of {_MAX_SUBWORDS:,} subwords; lower max_words")
    lengths = np.array([len(word) for word in marked], np.int64)
    ends = np.cumsum(lengths)
    # UTF-8 continuation bytes are 10xxxxxx. The last entry closes the last character.
    begins_character = np.append(text >= -64, True)
    start = np.flatnonzero(begins_character[:-1])
    owner = np.searchsorted(ends, start, side="right")
    position, hashes = start.copy(), np.full(len(start), 2166136261, np.uint32)
    owners, buckets = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for length in range(1, model.longest + 1):
        alive = position < ends[owner]
        start, owner, position, hashes = start[alive], owner[alive], position[alive], hashes[alive]
        open_ = np.arange(len(start))
        while len(open_):
            # FNV-1a over bytes that are sign-extended, as fastText does it.
            hashes[open_] = (hashes[open_] ^ text[position[open_]].astype(np.uint32)) * 16777619
            position[open_] += 1
            open_ = open_[~begins_character[position[open_]]]
        if length >= model.shortest:
            is_mark = (start == ends[owner] - lengths[owner]) | (position == ends[owner])
            counted = ~is_mark if length == 1 else slice(None)
            owners.append(owner[counted])
            buckets.append((hashes[counted] % model.buckets).astype(np.int64))
    return np.concatenate(owners), np.concatenate(buckets)


def _mean_rows(
    cursor: streams.Cursor, model: _Model, owners: np.ndarray, rows: np.ndarray, n_words: int
) -> np.ndarray:
    """For each owner the mean of its `rows` of the matrix, which is read forwards in blocks."""
    from scipy import sparse

    order = np.argsort(rows, kind="stable")
    owners, rows = owners[order], rows[order]
    width = 4 * model.dimensions
    sums = np.zeros((n_words, model.dimensions), np.float32)
    start = passed = 0
    with np.errstate(all="ignore"):
        while start < len(rows):
            first = int(rows[start])
            stop = int(np.searchsorted(rows, first + _BLOCK_BYTES // width))
            cursor.skip((first - passed) * width, "the matrix")
            passed = int(rows[stop - 1]) + 1
            block = np.frombuffer(cursor.take((passed - first) * width, "the matrix"), "<f4")
            touched, compact = np.unique(owners[start:stop], return_inverse=True)
            uses = (np.ones(stop - start, np.float32), (compact, rows[start:stop] - first))
            sums[touched] += sparse.csr_array(uses) @ block.reshape(-1, model.dimensions)
            start = stop
        sums /= np.maximum(np.bincount(owners, minlength=n_words), 1)[:, None]
    return sums
