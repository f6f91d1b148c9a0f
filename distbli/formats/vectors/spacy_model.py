"""The vectors of a spaCy model folder. Only its vocabulary is opened, so none of its code runs."""

import json
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

from distbli.core.errors import InputError
from distbli.formats import limits, locations, streams
from distbli.formats.locations import Location
from distbli.formats.vectors.array_files import read_npy_header
from distbli.formats.vectors.selection import Selection, add_rows


def find_vocab(folder: Location) -> str | None:
    """The `vocab` folder of a saved spaCy pipeline or of its package; None if there is none."""
    inner = [name for name in locations.list_folder(folder) if name[-1].isdigit() and "-" in name]
    for path in [["vocab"], [], *([name, "vocab"] for name in inner)]:
        if locations.is_file(locations.join(folder, *path, "key2row")):
            return locations.join(folder, *path)
    return None


def require_vocab(folder: Location) -> str:
    """The `vocab` folder of a spaCy model. Any other folder is refused, and all without spaCy."""
    name, vocab = locations.public(folder), find_vocab(folder)
    if vocab is None:
        raise InputError(f"{name}: is a folder, but not a spaCy model (it has no vocab/key2row)")
    if not all(map(find_spec, ("msgpack", "spacy"))):
        raise InputError(f"{name}: reading a spaCy model needs the extra distbli[spacy]")
    return vocab


def read_spacy(folder: Location, selection: Selection) -> None:
    """Feed `selection` the vectors of the spaCy model in `folder`."""
    name, vocab = selection.name, require_vocab(folder)
    import msgpack
    from spacy.strings import StringStore

    def load(file: str, parse: Any) -> Any:
        loc = locations.join(vocab, file)
        damage = (ValueError, TypeError, RecursionError)
        with locations.reading(loc, *damage), streams.open_bytes(loc) as stream:
            return parse(stream.read(limits.MAX_LIST_BYTES))

    has_settings = locations.is_file(locations.join(vocab, "vectors.cfg"))
    settings = load("vectors.cfg", lambda data: dict(json.loads(data))) if has_settings else {}
    with streams.open_bytes(locations.join(vocab, "vectors")) as stream:
        rows, by_column, dtype = read_npy_header(stream, selection)
        cursor, dimensions = streams.Cursor(stream, name), selection.dimensions
        width = dimensions * dtype.itemsize
        if by_column:
            raise InputError(f"{name}: its vectors are stored by column; save the model again")
        if settings.get("mode") == "floret":
            table = np.frombuffer(cursor.take(rows * width, "the vectors"), dtype)
            _add_floret(table.reshape(rows, dimensions), settings, selection)
            return
        strings = load("strings.json", lambda data: StringStore(json.loads(data)))
        keys = load("key2row", lambda data: dict(msgpack.unpackb(data, strict_map_key=False)))
        if not all(isinstance(n, int) for entry in keys.items() for n in entry):
            raise InputError(f"{name}: its key2row is damaged; save the model again")
        # A pruned table points many words at one row.
        sharing = defaultdict(list)
        for key, row in keys.items():
            sharing[row].append(key)

        def words_of(row: int) -> Iterator[str]:
            named = (strings[key] for key in sharing.get(row, ()) if key >= 0 and key in strings)
            # spaCy has tokens for runs of white space, which are not words.
            return (word for word in named if word.strip(" \t\r\n"))

        start = 0
        while size := min(selection.block_rows(), rows - start):
            block = np.frombuffer(cursor.take(size * width, "the vectors"), dtype)
            taken = [(at, w) for at in range(size) for w in selection.among(words_of(start + at))]
            vectors = block.reshape(size, dimensions)[[at for at, _ in taken]]
            selection.add([w for _, w in taken], vectors, [start + at + 1 for at, _ in taken])
            start += size


def _add_floret(table: np.ndarray, settings: dict[str, Any], selection: Selection) -> None:
    """A floret table holds hashed subwords and no words, so the selection has to name them."""
    from spacy.strings import StringStore
    from spacy.vectors import Vectors

    if not selection.named_words:
        raise InputError(
            f"{selection.name}: floret vectors have no word list; give one in data.frequencies"
        )
    with locations.reading(selection.name, ValueError, TypeError, OverflowError):
        model = Vectors(strings=StringStore(), data=table.astype(np.float32), **settings)
        words = list(selection.choose(selection.named_words).values())
        vectors = np.asarray(model.get_batch(words))
    add_rows(selection, words, vectors)
