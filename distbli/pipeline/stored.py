"""A stored result, read back as the objects that made it."""

import msgspec

from distbli.core.language import Language
from distbli.pipeline.method import Method
from distbli.rank.retrieval import Retrieval
from distbli.rank.space import Space
from distbli.store.folder import RunFolder
from distbli.store.results import Row, config_of, provenance_of, read_map


def method_of(row: Row) -> Method:
    """The method of a result. Keys that are newer than its run have their defaults."""
    return msgspec.convert(config_of(row)["method"], Method)


def read_space(folder: RunFolder, row: Row) -> Space:
    """The shared space of a result, seen from its source."""
    made = provenance_of(row)
    source, target = (folder.read_record("vectors", key, Language) for key in made.vectors)
    return Space.of(source, target, read_map(folder, made), method_of(row).part(Retrieval))
