"""A stored result, read back as the objects that made it."""

import msgspec
import numpy as np

from distbli.pipeline.method import Method
from distbli.rank import weights
from distbli.store.folder import RunFolder
from distbli.store.records import Computed
from distbli.store.results import Row, config_of
from distbli.store.schemas import ENCODED


def method_of(row: Row) -> Method:
    """The method of a result."""
    return msgspec.convert(config_of(row)["method"], Method)


def read_encodings(folder: RunFolder, keys: list[str]) -> np.ndarray:
    """A language's encodings, from the names of its shards."""
    return np.vstack([folder.read_record(ENCODED, key, Computed[np.ndarray]).value for key in keys])


def ranker_keys(method: Method) -> dict[str, str]:
    """The fingerprint of each set of weights, and of each plug-in, that a method ranks with today.

    A plug-in that cannot be imported is an error.
    """
    sets = {
        name: about["fingerprint"]
        for name, about in weights.described(method, method.optional_text).items()
    }
    return sets | method.ranking_digests
