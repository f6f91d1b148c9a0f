"""A table of vectors, saved as each kind of tool saves it."""

import bz2
import gzip
import json
import lzma
import struct
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def text(words, vectors, header=True):
    line = "%s" + " %.9g" * vectors.shape[1] + "\n"
    rows = "".join(line % (word, *row) for word, row in zip(words, vectors.tolist(), strict=True))
    return (header * f"{len(words)} {vectors.shape[1]}\n" + rows).encode()


def binary(words, vectors, end=b""):
    rows = (w.encode() + b" " + v.tobytes() + end for w, v in zip(words, vectors, strict=True))
    return b"%d %d\n" % vectors.shape + b"".join(rows)


def fasttext(words, vectors):
    """A model without subwords, so that each word's vector is its own row."""
    rows, dimensions = vectors.shape
    head = struct.pack("<14id", 793712314, 12, dimensions, 5, 5, 1, 5, 1, 2, 2, 0, 0, 0, 100, 1e-4)
    sizes = struct.pack("<3i2q", rows, rows, 0, 99, -1)
    entries = b"".join(word.encode() + b"\0" + struct.pack("<qb", 9, 0) for word in words)
    return head + sizes + entries + struct.pack("<b2q", 0, rows, dimensions) + vectors.tobytes()


def _bytes(encode):
    return lambda path, words, vectors: path.write_bytes(encode(words, vectors))


def _zip(path, words, vectors):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("README.txt", "Vectors")
        archive.writestr("__MACOSX/._wiki.vec", "\0")
        archive.writestr("wiki.vec", text(words, vectors))


def _npy(path, words, vectors):
    np.save(path, vectors)
    path.with_suffix(".words").write_bytes("".join(word + "\n" for word in words).encode())


def _parquet(path, words, vectors):
    pq.write_table(pa.table({"word": words, "vector": list(vectors)}), path, row_group_size=1500)


def _wide_parquet(path, words, vectors):
    columns = {f"d{at}": column for at, column in enumerate(vectors.T)}
    pq.write_table(pa.table({"id": range(len(words)), "token": words} | columns), path)


def spacy_model(path, words, vectors, rows=None):
    from spacy.strings import StringStore
    from spacy.vectors import Vectors

    table = Vectors(strings=StringStore(words), data=vectors)
    for word, row in zip(words, rows or range(len(words)), strict=True):
        table.add(word, row=row)
    (path / "vocab").mkdir(parents=True)
    table.to_disk(path / "vocab")
    (path / "meta.json").write_text(json.dumps({"lang": "xx"}))


# By name: the end of the file's name, and a function of a path, words and float32 vectors.
FORMATS = {
    "vec": (".vec", _bytes(text)),
    "glove": (".txt", _bytes(lambda w, v: text(w, v, header=False))),
    "gzip": (".vec.gz", _bytes(lambda w, v: gzip.compress(text(w, v), 1))),
    "bzip": (".bin.bz2", _bytes(lambda w, v: bz2.compress(binary(w, v), 1))),
    "xz": (".bin.xz", _bytes(lambda w, v: lzma.compress(binary(w, v), preset=0))),
    "zip": (".zip", _zip),
    "gensim": (".bin", _bytes(binary)),
    "ctool": (".w2v", _bytes(lambda w, v: binary(w, v, b"\n"))),
    "fasttext": (".bin", _bytes(fasttext)),
    "npy": (".npy", _npy),
    "columns": (".npy", lambda p, w, v: _npy(p, w, np.asfortranarray(v, np.float64))),
    "parquet": (".parquet", _parquet),
    "wide": (".parquet", _wide_parquet),
    "spacy": ("", spacy_model),
}


def save(folder, form, words, vectors, stem=None):
    ending, write = FORMATS[form]
    path = folder / f"{stem or form}{ending}"
    write(path, words, np.asarray(vectors, np.float32))
    return path
