import gzip
from functools import cache
from importlib.resources import files

import numpy as np
import pytest

from distbli.text.index import index_text
from distbli.text.text_settings import TokenSettings
from distbli.text.tokens import encode_corpus


def _spell(number):
    return "".join("abcdefghij"[int(digit)] for digit in str(number))


@pytest.fixture(scope="session")
def encode():
    """encode(language, lines), or encode(language, {name: lines})."""

    def build(language, text, lowercase=True, **settings):
        documents = text if isinstance(text, dict) else {"text": text}
        return encode_corpus(language, documents.items(), TokenSettings(**settings), lowercase)

    return build


@pytest.fixture(scope="session")
def sample_lines():
    """sample_lines(language) gives the 3,071 lines of the bundled text."""

    @cache
    def read(language):
        packed = (files("distbli") / f"sample/text/{language}.txt.gz").read_bytes()
        return gzip.decompress(packed).decode().split("\n")[:-1]

    return read


@pytest.fixture(scope="session")
def sample_text(sample_lines):
    """sample_text(language) gives the bundled text, indexed."""
    return cache(lambda language: index_text(language, [("text", sample_lines(language))]))


@pytest.fixture(scope="session")
def parallel_lines():
    """1,500 pairs of lines in which `x<word>` translates `y<word>`, but for a tenth left out."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(10, 130)
    lines = rng.choice(120, (1500, 8), p=shares / shares.sum())
    return tuple(
        [" ".join(side + _spell(word) for word in line if rng.random() > 0.1) for line in lines]
        for side in "xy"
    )


@pytest.fixture(scope="session")
def write_text():
    """write_text(folder, {relative path: lines}) returns the folder."""

    def write(folder, files):
        for name, lines in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return folder

    return write


@pytest.fixture(scope="module")
def data(tmp_path_factory, write_text, parallel_lines):
    """A folder with `text/`, of which only y matches x, and `gold/`."""
    source, target = parallel_lines
    words = sorted({word[1:] for line in source for word in line.split()})
    files = {
        "text/x.txt": source,
        "text/y.txt": target,
        "text/shuffled.txt": np.random.default_rng(0).permutation(target),
        "text/short.txt": target[1:],
        "text/folder/a.txt": target,
        "gold/x-y.txt": [f"x{word} y{word}" for word in words],
    }
    return write_text(tmp_path_factory.mktemp("parallel"), files)
