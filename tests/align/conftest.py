import numpy as np
import pytest

from distbli.core.language import Language
from distbli.engine.settings import SAMPLE
from distbli.formats.dictionary_files import read_dictionary
from distbli.formats.vector_files import read_vectors


@pytest.fixture(scope="session")
def language():
    """language(name, words): the most frequent words of the bundled sample."""

    def read(name, words=4000):
        table = read_vectors(SAMPLE / "vectors" / f"{name}.parquet", max_words=words)
        return Language.of(table.words, table.vectors)

    return read


@pytest.fixture(scope="session")
def gold():
    return lambda src, tgt: (
        read_dictionary(next((SAMPLE / "gold").glob(f"{src}-{tgt}.*")), src, tgt).pairs
    )


@pytest.fixture
def rng():
    return np.random.default_rng(0)
