"""A stored result, read back as the objects that made it."""

import msgspec
import numpy as np

from distbli.align.projection import Alignment
from distbli.core.language import Language
from distbli.pipeline.method import Method
from distbli.rank import weights
from distbli.rank.encoder_space import with_encoder
from distbli.rank.retrieval import Retrieval
from distbli.rank.space import Space
from distbli.store.folder import RunFolder
from distbli.store.records import Computed
from distbli.store.results import Row, config_of, provenance_of, read_map
from distbli.store.schemas import ENCODED


def method_of(row: Row) -> Method:
    """The method of a result."""
    return msgspec.convert(config_of(row)["method"], Method)


def read_space(folder: RunFolder, row: Row) -> Space:
    """The shared space of a result, seen from its source."""
    made = provenance_of(row)
    source, target = (folder.read_record("vectors", key, Language) for key in made.vectors)
    space = Space.of(source, target, read_map(folder, row), method_of(row).part(Retrieval))
    if not (files := made.encoded):
        return space
    found = folder.read_record(ENCODED, files.alignment, Computed[Alignment]).value
    tables = read_encodings(folder, files.source), read_encodings(folder, files.target)
    return with_encoder(space, *tables, found.reversed() if made.reversed else found)


def read_encodings(folder: RunFolder, keys: list[str]) -> np.ndarray:
    """A language's encodings, from the names of its shards."""
    return np.vstack([folder.read_record(ENCODED, key, Computed[np.ndarray]).value for key in keys])


def ranker_keys(method: Method) -> dict[str, str]:
    """The fingerprint of each set of weights, and of each plug-in, that a method ranks with today.

    A plug-in that cannot be imported is an error.
    """
    sets = {name: about["fingerprint"] for name, about in weights.described(method).items()}
    return sets | method.ranking_digests
