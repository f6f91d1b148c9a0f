"""Vector files and the bundled sample, as tables in memory."""

from distbli.core.errors import InputError
from distbli.core.messages import warn
from distbli.formats.locations import Location
from distbli.formats.vectors import vector_files
from distbli.formats.vectors.vector_names import find_vectors
from distbli.lookup.given import Vectors


def read_vectors(
    path: Location,
    *,
    max_words: int = 50_000,
    lowercase: bool = True,
    encoding: str = "utf-8",
    language: str | None = None,
) -> Vectors:
    """The first `max_words` words of a file or URI in any supported format.

    `language` decides their case and picks its rows from a file of several; a name such as `tr.vec`
    tells it too.
    """
    table = vector_files.read_vectors(
        path, max_words=max_words, lowercase=lowercase, encoding=encoding, language=language
    )
    warn(table.warnings)
    return Vectors(table.words, table.vectors)


def read_sample(language: str) -> Vectors:
    """4,000 words of a bundled language: en, es, fr, it or pt."""
    from distbli.pipeline.run_config import SAMPLE

    files = find_vectors(SAMPLE / "vectors")
    if language not in files:
        raise InputError(f"the sample has {', '.join(files)}, but no {language!r}")
    return read_vectors(files[language])
