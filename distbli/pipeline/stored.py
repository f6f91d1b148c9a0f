"""A stored result, read back as the objects that made it."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from distbli.pipeline.method import Method
from distbli.rank import weights
from distbli.store.folder import RunFolder
from distbli.store.records import Computed
from distbli.store.results import Row, config_of, provenance_of
from distbli.store.schemas import ENCODED, LINKS, TEXTS
from distbli.text.links import Links

if TYPE_CHECKING:
    from distbli.text.bitext import Bitext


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


def read_bitext(folder: RunFolder, row: Row) -> "Bitext":
    """The linked texts of a result that has some, from its source to its target."""
    from distbli.rank.sources.text import ListedText  # which loads numba
    from distbli.text.bitext import Bitext

    made = provenance_of(row)
    assert made.links
    source, target = (folder.read_record(TEXTS, key, ListedText).indexed for key in made.texts)
    links = folder.read_record(LINKS, made.links, Links)
    return Bitext(source, target, links.reversed() if made.reversed else links)
